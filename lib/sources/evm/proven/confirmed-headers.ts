import { ProviderError } from "../../provider-error.ts";
import type { RetryProof } from "../../retry-proof.ts";
import { linkedHeaders } from "../ancestry.ts";
import { getHeader, type Header } from "../header.ts";
import type { Request } from "../reader.ts";
import type { Pool, Provider } from "../rpc/provider.ts";
import { isThrottled } from "../rpc/provider.ts";
import type { Tip } from "../tip.ts";

/** The first batch is small, so that the first records are soon out. */
const FIRST_HEADERS = 16;
/** Two batches are held at a time, each header with the hashes of its transactions. */
const MAX_HEADERS = 500;

type Options = { pool: Pool; tip: Tip; maxBlocks: number; retryProof: RetryProof };

/**
 * The headers of `from..to` in batches. Each hashes to its hash, and is on a chain of hashes from `parentHash` to the
 * header that confirms it. The next batch is read while the caller works on this one.
 */
export async function* confirmedHeaders(
  { pool, tip, maxBlocks, retryProof }: Options,
  { from, to, parentHash, signal }: Pick<Request, "from" | "to" | "parentHash" | "signal">,
): AsyncGenerator<Header[]> {
  let size = FIRST_HEADERS;

  async function read(provider: Provider, first: number, parentHash: string | null): Promise<Header[]> {
    const last = Math.min(to, first + Math.min(size, maxBlocks) - 1);
    const headers = await linkedHeaders(provider, first, await tip.anchor(provider, last, signal), signal);
    if (parentHash && headers[0]?.parentHash !== parentHash) {
      const message = `its block ${first} does not follow the block that was read before it`;
      throw new ProviderError("forked", message, { block: first, check: "parentHash" });
    }
    return headers.slice(0, last - first + 1);
  }

  /** The newest header's hash covers all before it, so it is all that a further provider is asked for. */
  async function difference(provider: Provider, headers: Header[]): Promise<string | undefined> {
    const { number = from, hash } = headers.at(-1) ?? {};
    return (await getHeader(provider, number, signal)).hash === hash ? undefined : `block ${number}`;
  }

  function load(first: number, parentHash: string | null): Promise<Header[]> {
    const attempt = (): Promise<Header[]> =>
      pool
        .corroborate((provider) => read(provider, first, parentHash), difference, signal)
        .catch((error: unknown) => {
          // A smaller batch may end before the header that fails, and lets the blocks before that one go out.
          size = Math.ceil(size / 4);
          throw error;
        });
    const loading = retryProof(attempt, { block: first, check: "header" }, signal);
    // It may fail before it is awaited, which must not count as an unhandled rejection.
    loading.catch(() => {});
    return loading;
  }

  for (let next = from <= to ? load(from, parentHash) : undefined; next; ) {
    const headers: Header[] = await next;
    const { number = to, hash = null } = headers.at(-1) ?? {};
    // Under a rate limit, headers that are read ahead would hold up the receipts that are needed first.
    size = isThrottled(pool) ? FIRST_HEADERS : Math.min(size * 4, MAX_HEADERS);
    const early = number < to && !isThrottled(pool) ? load(number + 1, hash) : undefined;
    yield headers;
    next = early ?? (number < to ? load(number + 1, hash) : undefined);
  }
}
