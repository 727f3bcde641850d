import { hasFault } from "../../provider-error.ts";
import { createRetryProof } from "../../retry-proof.ts";
import { getHeaders, type Header, isNullRound, transactionsIn } from "../header.ts";
import type { Log } from "../log.ts";
import { firstDifference } from "../logs.ts";
import { bloomTest } from "../proof/bloom.ts";
import { EMPTY_ROOT } from "../proof/trie-root.ts";
import { type Planner, readAhead } from "../read-ahead.ts";
import { type Batch, type BatchReader, hashesOf, type ReaderOptions, type Request } from "../reader.ts";
import { fetchReceipts, forgetTransactionList, isSystem, transactionOf } from "../receipts.ts";
import type { Provider } from "../rpc/provider.ts";
import { isThrottled } from "../rpc/provider.ts";
import type { ChainChecks } from "./chain-checks.ts";
import { assuranceOf } from "./checks.ts";
import { confirmedHeaders } from "./confirmed-headers.ts";
import { proveBlock } from "./prove-block.ts";

/** About half a megabyte of JSON in one request. Larger replies cost more in garbage collection than they save. */
const RECEIPTS_PER_JOB = 200;
/** A block counts as at least this many receipts, which keeps a job to 50 calls. */
const MIN_WEIGHT = 4;
/** A cross-check takes further calls, one after the other. */
const CROSS_CHECK_WEIGHT = 50;

/** One block as one provider gave it, once it has passed its checks. */
type CheckedBlock = { header: Header; transactions: string[]; logs: Log[] };

/** Whether `some` are among `all`, in the same order. */
function isSubsequence(some: string[], all: string[]): boolean {
  let found = 0;
  for (const hash of all) if (hash === some[found]) found++;
  return found === some.length;
}

/** Reads blocks from their receipts, and proves them against their headers (invariant 9). */
export function createProvenReader(options: ReaderOptions, chainChecks: ChainChecks): BatchReader {
  const { pool, tip, maxBlocks, budget, clock, telemetry } = options;
  const retryProof = createRetryProof(clock, telemetry);
  const isProven = (header: Header): boolean => assuranceOf(chainChecks.checksOf(header)) === "proven";

  function createPlanner(
    { filter, decode, concurrency = budget.ranges, signal }: Request,
    headers: Header[],
  ): Planner<Batch> {
    const first = headers[0]?.number ?? 0;
    const mayHold = bloomTest(filter.addresses, filter.selectors);
    /** Blocks up to this one are read one by one, since a job that held them has failed. */
    let singleThrough = -1;

    function needsReceipts(header: Header): boolean {
      const { logsBloom, receiptsRoot } = header.fields;
      if (isNullRound(header) || filter.addresses.length === 0) return false;
      if (chainChecks.checksOf(header).bloom) return mayHold(String(logsBloom));
      return !isProven(header) || receiptsRoot !== EMPTY_ROOT;
    }
    const needed = new Set(headers.filter(needsReceipts));

    function weightOf(header: Header): number {
      const { transactions } = header.fields;
      const least = isProven(header) ? MIN_WEIGHT : CROSS_CHECK_WEIGHT;
      return needed.has(header) ? Math.max(least, Array.isArray(transactions) ? transactions.length : 0) : 0;
    }

    async function readBlocks(provider: Provider, wanted: Header[]): Promise<CheckedBlock[]> {
      const blocks: CheckedBlock[] = [];
      try {
        for (const block of await fetchReceipts(provider, wanted, signal)) {
          const logs = await proveBlock({ provider, filter, signal }, block, chainChecks.checksOf(block.header));
          const transactions = block.receipts.filter((receipt) => !isSystem(receipt)).map(transactionOf);
          blocks.push({ header: block.header, transactions, logs });
        }
      } catch (error) {
        if (!hasFault(error, "rate", "network")) wanted.slice(blocks.length).forEach(forgetTransactionList);
        throw error;
      }
      return blocks;
    }

    /** No root covers a transaction's hash, so for a block with records a further provider's list must agree. */
    async function difference(provider: Provider, blocks: CheckedBlock[]): Promise<string | undefined> {
      if (!blocks.every(({ header }) => isProven(header))) {
        const others = await readBlocks(
          provider,
          blocks.map(({ header }) => header),
        );
        return firstDifference(
          blocks.flatMap(({ logs }) => logs),
          others.flatMap(({ logs }) => logs),
        );
      }
      const withLogs = blocks.filter(({ logs }) => logs.length > 0);
      const numbers = withLogs.map(({ header }) => header.number);
      const lists = (await getHeaders(provider, numbers, signal)).map(transactionsIn);
      const differing = withLogs.find(({ transactions, logs }, index) => {
        const list = lists[index] ?? [];
        return (
          !isSubsequence(transactions, list) || logs.some(({ transactionHash }) => !list.includes(transactionHash))
        );
      });
      return differing && `block ${differing.header.number}`;
    }

    return {
      end(from) {
        if (from <= singleThrough) return from;
        let weight = 0;
        const last = headers.slice(from - first).find((header) => {
          weight += weightOf(header);
          return weight >= RECEIPTS_PER_JOB;
        });
        return last?.number ?? Infinity;
      },
      hasRoom(_, running, ready) {
        // Side by side under a rate limit, all jobs would finish late, perhaps after the Lambda has ended.
        if (running > 0 && isThrottled(pool)) return false;
        const held = ready.reduce((sum, { records }) => sum + records.length, 0);
        return running < concurrency && held < budget.records;
      },
      async run(from, to) {
        const own = headers.slice(from - first, to - first + 1);
        const wanted = own.filter((header) => needed.has(header));
        const attempt = async (): Promise<CheckedBlock[]> =>
          wanted.length === 0 ? [] : pool.corroborate((provider) => readBlocks(provider, wanted), difference, signal);
        const blocks = await (from === to
          ? retryProof(attempt, { block: from, check: "receipts" }, signal)
          : attempt().catch(() => undefined));
        if (!blocks) {
          // One by one, each block can come from the provider that has it right, and those before a bad one go out.
          singleThrough = Math.max(singleThrough, to);
          return undefined;
        }
        const logs = blocks.flatMap((block) => block.logs);
        return {
          from,
          parentHash: own[0]?.parentHash,
          blocks: own.map(({ number, hash }) => ({ number, hash })),
          timestamp: own.at(-1)?.timestamp ?? 0,
          assurance: own.every(isProven) ? "proven" : "cross-checked",
          records: decode(logs),
          blockHashes: hashesOf(logs),
        };
      },
    };
  }

  return async function* read(request) {
    const { from, signal } = request;
    const learn = (): Promise<string[] | undefined> =>
      chainChecks.learn({ from, confirmed: tip.confirmed() }, request.checks, signal);
    const checks = await retryProof(learn, { block: from, check: "receipts" }, signal);
    for await (const headers of confirmedHeaders({ pool, tip, maxBlocks, retryProof }, request)) {
      const first = headers[0]?.number ?? from;
      for await (const batches of readAhead(first, first + headers.length - 1, createPlanner(request, headers), signal))
        yield batches.map((batch) => ({ ...batch, checks }));
    }
  };
}
