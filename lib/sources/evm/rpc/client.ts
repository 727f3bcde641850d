import type { Clock } from "../../../async/clock.ts";
import { backoffDelay } from "../../../async/retry.ts";
import { retryAfterMs } from "../../../http/retry-after-ms.ts";
import type { Status } from "../../../status/status.ts";
import { trackSilence } from "../../../status/track-silence.ts";
import { type Fault, hasFault, ProviderError } from "../../provider-error.ts";
import { type Call, exchange, isBulky } from "./exchange.ts";
import type { Transport } from "./transport.ts";

const MAX_REPLY_BYTES = 64 * 2 ** 20;
const MAX_BATCH = 100;
/** A range's logs and headers travel as one small batch, so that one backend answers them all. */
const SMALL_BATCH = 3;
const BATCHES_TO_GROW = 50;
/** The most waits for a rate limit in one call. */
const MAX_WAITS = 12;
/** The most waits in a row without a call of the same method getting through. */
const MAX_STALLED_WAITS = 4;
const BATCH_TRIALS = 4;
/** The least wait, since some providers advise a delay of 0. */
const RATE_BACKOFF = { baseMs: 250, maxMs: 4000 };
/** A `Retry-After` up to this long is waited out. During a longer one calls fail, so that the next provider is asked. */
const MAX_PAUSE_MS = 5000;
/** Some providers advise ten minutes. They are asked again after this long all the same. */
const MAX_RETRY_AFTER_MS = 60_000;

/** How long a rate limit is remembered: longer than the pause between two runs of the Lambda. */
const THROTTLED_MS = 10_000;

/** `least` is the size that is kept unless the provider refuses batches as such. */
type BatchLimit = { size: number; least: number; fullBatches: number };

export type Client = {
  /** Whether it has lately met a rate limit. */
  isThrottled(): boolean;
  /** Each call's result, or a `ProviderError` in its place. */
  settle(calls: Call[], signal: AbortSignal, maxBytes?: number): Promise<unknown[]>;
  /** Each call's result. Throws the first error. */
  batch(calls: Call[], signal: AbortSignal, maxBytes?: number): Promise<unknown[]>;
  call(call: Call, signal: AbortSignal): Promise<unknown>;
};

export function unwrap(result: unknown): unknown {
  if (result instanceof ProviderError) throw result;
  return result;
}

/** JSON-RPC to one provider. It waits out rate limits, and learns how large a batch may be, down to no batches. */
export function createClient(transport: Transport, clock: Clock, status: Status): Client {
  // A block's receipts are a hundred times the size of a header, so their batches have a limit of their own.
  const receipts: BatchLimit = { size: MAX_BATCH, least: 1, fullBatches: 0 };
  const others: BatchLimit = { size: MAX_BATCH, least: SMALL_BATCH, fullBatches: 0 };
  let retryAt = -Infinity;
  let throttledAt = -Infinity;
  /** When a call of each method was last answered. */
  const servedAt = new Map<string | undefined, number>();
  const tracked = trackSilence(status, transport.name, clock);

  /** One HTTP request, not before the time that the provider has asked for. */
  async function send(calls: Call[], maxBytes: number, signal: AbortSignal): Promise<unknown[]> {
    const waitMs = retryAt - clock.now();
    if (waitMs > MAX_PAUSE_MS) throw new ProviderError("rate", `it asks for a pause of ${Math.ceil(waitMs / 1000)} s`);
    if (waitMs > 0) await clock.sleep(waitMs, signal);
    const { results, retryAfter } = await tracked(() => exchange(transport, calls, maxBytes, signal), signal);
    const adviceMs = retryAfterMs(retryAfter, clock.now());
    if (adviceMs > 0) retryAt = Math.max(retryAt, clock.now() + Math.min(adviceMs, MAX_RETRY_AFTER_MS));
    return results;
  }

  const trial = (count: number, signal: AbortSignal): Promise<unknown[]> =>
    send(Array(count).fill(["eth_chainId"]), MAX_REPLY_BYTES, signal);

  /**
   * Whether an unexplained failure was a batch limit in new words: as many trivial calls fail together, and succeed
   * alone. An outage or an oversized range must not shrink the small batch, or a range's logs and headers could come from different backends.
   */
  async function refusesBatchOf(size: number, signal: AbortSignal): Promise<boolean> {
    for (let round = 0; round < BATCH_TRIALS; round++) {
      if (!(await trial(size, signal)).some((reply) => hasFault(reply, "unknown", "batch"))) return false;
      if ((await trial(1, signal))[0] instanceof ProviderError) return false;
    }
    return true;
  }

  /** A rate limit that no wait lifts, and that lets trivial calls through, is a limit on the size of a reply. */
  async function giveUp(slice: Call[], limited: ProviderError, signal: AbortSignal): Promise<never> {
    const isBySize = slice.some(isBulky) && !(await trial(1, signal)).some((reply) => reply instanceof ProviderError);
    throw isBySize ? new ProviderError("tooLarge", limited.message) : limited;
  }

  async function settle(calls: Call[], signal: AbortSignal, maxBytes = MAX_REPLY_BYTES): Promise<unknown[]> {
    const limit = calls[0]?.[0] === "eth_getBlockReceipts" ? receipts : others;
    const lower = (size: number): void => void Object.assign(limit, { size, fullBatches: 0 });
    const results: unknown[] = [];
    let { size } = limit;
    let waits = { all: 0, stalled: 0, since: clock.now() };
    while (results.length < calls.length) {
      signal.throwIfAborted();
      const slice = calls.slice(results.length, results.length + size);
      const large = slice.length > limit.least;
      const smaller = large ? Math.max(limit.least, slice.length >> 1) : slice.length - 1;
      const replies = await send(slice, maxBytes, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        status.rpcErrors.http++;
        // A node that works through a batch in turn may never finish a large one in time.
        if (large && !hasFault(error, "rate")) lower(Math.min(limit.size, smaller));
        throw error;
      });
      const errors = replies
        .filter((reply) => reply instanceof ProviderError)
        .filter(({ fault }) => fault !== "reverted");
      if (errors.length > 0) status.rpcErrors.http++;
      const met = (...faults: Fault[]): ProviderError | undefined => errors.find(({ fault }) => faults.includes(fault));

      const limited = met("rate");
      if (limited) {
        // If other calls of this method get through, the limit is only being shared, so waiting will work.
        const isMoving = (servedAt.get(slice[replies.indexOf(limited)]?.[0]) ?? -Infinity) > waits.since;
        throttledAt = clock.now();
        waits = { all: waits.all + 1, stalled: isMoving ? 1 : waits.stalled + 1, since: clock.now() };
        if (waits.all > MAX_WAITS || waits.stalled > MAX_STALLED_WAITS) await giveUp(slice, limited, signal);
        if (large) size = smaller;
        await clock.sleep(backoffDelay(RATE_BACKOFF, waits.all, clock), signal);
      } else if (
        met("batch") ||
        (large && met("tooLarge", "unknown")) ||
        (smaller > 0 && met("unknown") && (await refusesBatchOf(slice.length, signal)))
      ) {
        size = smaller;
      } else {
        if (errors.length < slice.length && size < limit.size) lower(size);
        if (slice.length === limit.size && ++limit.fullBatches % BATCHES_TO_GROW === 0)
          limit.size = Math.min(MAX_BATCH, limit.size * 2);
        results.push(...replies);
        for (const [method] of slice) servedAt.set(method, clock.now());
        waits = { ...waits, all: 0, stalled: 0 };
      }
    }
    return results;
  }

  return {
    isThrottled: () => clock.now() - throttledAt < THROTTLED_MS,
    settle,
    batch: async (calls, signal, maxBytes) => (await settle(calls, signal, maxBytes)).map(unwrap),
    call: async (call, signal) => unwrap((await settle([call], signal))[0]),
  };
}
