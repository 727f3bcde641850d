import { retry } from "../../../async/retry.ts";
import { describeError } from "../../../errors/describe-error.ts";
import { hasFault } from "../../provider-error.ts";
import { linkedHeaders } from "../ancestry.ts";
import { firstDifference, type Reading } from "../logs.ts";
import { type Planner, readAhead } from "../read-ahead.ts";
import { type Batch, type BatchReader, hashesOf, type ReaderOptions, type Request } from "../reader.ts";
import type { Provider } from "../rpc/provider.ts";
import { isThrottled } from "../rpc/provider.ts";
import { readBlock } from "./read-block.ts";
import { type Answer, readRange } from "./read-range.ts";
import { createSizing } from "./sizing.ts";

/** This many of the latest confirmed blocks are read by hash, since some backend may not have them yet. */
export const NEAR_TIP = 64;
/** Ranges this close to the latest confirmed block are tied to the range before, at one call more. */
const LINKED = 1024;
const BLOCKS_BY_HASH = 16;
const RETRY = { baseMs: 50, maxMs: 2000, attempts: 6 };

function difference(a: Answer, b: Answer): string | undefined {
  const block = a.blocks.find(({ hash }, index) => hash !== b.blocks[index]?.hash);
  return firstDifference(a.logs, b.logs) ?? (block && `block ${block.number}`);
}

/** Reads blocks by `eth_getLogs`, and believes it: `CEI_VERIFY=standard`. */
export function createTrustedReader({ pool, tip, maxBlocks, budget, clock, telemetry }: ReaderOptions): BatchReader {
  const { log } = telemetry;
  // A range is sized to hold just under half of the budget, so that two can be under way.
  const sizing = createSizing(maxBlocks, budget.records / 2.1);

  async function readByHash(reading: Reading, from: number, to: number): Promise<Answer> {
    const { provider, signal } = reading;
    const linked = await linkedHeaders(provider, from, await tip.anchor(provider, to, signal), signal);
    const headers = linked.slice(0, to - from + 1);
    return {
      parentHash: headers[0]?.parentHash,
      blocks: headers.map(({ number, hash }) => ({ number, hash })),
      timestamp: headers.at(-1)?.timestamp ?? 0,
      logs: (await Promise.all(headers.map((header) => readBlock(reading, header)))).flat(),
    };
  }

  function createPlanner(request: Request): Planner<Batch> {
    const { filter, concurrency = budget.ranges, signal } = request;
    const lastFar = tip.confirmed() - NEAR_TIP;

    function ask(provider: Provider, from: number, to: number): Promise<Answer> {
      if (from > lastFar) return readByHash({ provider, filter, signal }, from, to);
      const needsParent = from === request.from || to > lastFar - LINKED;
      return readRange({ provider, filter, signal }, { from, to, needsParent });
    }

    async function run(from: number, to: number): Promise<Batch | undefined> {
      const isDivisible = from <= lastFar && from < to;
      let unexplained = 0;
      let causesToHalt = 0;
      const attempt = (): Promise<Answer | undefined> =>
        pool
          .agree((provider) => ask(provider, from, to), difference, signal)
          .catch((error: unknown) => {
            // An unexplained failure may be a size limit in new words, or a passing fault: it gets a second chance.
            const tooLarge =
              hasFault(error, "tooLarge") || (hasFault(error, "refused", "network") && ++unexplained > 1);
            if (!isDivisible || !tooLarge) throw error;
            log.debug("A range is halved", { fromBlock: from, toBlock: to, error: describeError(error) });
            return undefined;
          });
      const answer = await retry(attempt, {
        ...RETRY,
        clock,
        signal,
        onFailure(error, failures) {
          // A caller halts on these two faults, so they are thrown only if every attempt has met one.
          const mayPass = hasFault(error, "pruned", "inconsistent") && ++causesToHalt < failures;
          if (failures === RETRY.attempts) throw mayPass ? new Error(describeError(error)) : error;
          log.debug("Blocks are read again", { fromBlock: from, toBlock: to, error: describeError(error) });
        },
      });
      if (!answer) return void sizing.refused(to - from + 1);
      const { logs, ...rest } = answer;
      if (from <= lastFar) sizing.succeeded(to - from + 1, logs.length);
      return { ...rest, from, assurance: "trusted", records: request.decode(logs), blockHashes: hashesOf(logs) };
    }

    return {
      run,
      end: (from) =>
        from > lastFar ? from - 1 + Math.min(BLOCKS_BY_HASH, maxBlocks) : Math.min(from - 1 + sizing.blocks(), lastFar),
      hasRoom(from, running, ready) {
        // Side by side under a rate limit, all jobs would finish late, perhaps after the Lambda has ended.
        if (running > 0 && isThrottled(pool)) return false;
        if (running + ready.length >= concurrency * 2 || running >= concurrency) return false;
        const held = ready.reduce((sum, { records }) => sum + records.length, 0);
        // Near the tip, two jobs side by side would ask for the same confirming headers.
        if (from > lastFar) return running === 0 && held < budget.records;
        return held + (running + 1) * sizing.expectedLogs() <= budget.records;
      },
    };
  }

  return async function* read(request) {
    let { parentHash } = request;
    for await (const batches of readAhead(request.from, request.to, createPlanner(request), request.signal)) {
      for (const batch of batches) {
        if (parentHash && batch.parentHash && batch.parentHash !== parentHash)
          throw new Error(`Block ${batch.from} does not follow the block that was read before it`);
        parentHash = batch.blocks.at(-1)?.hash ?? null;
      }
      yield batches;
    }
  };
}
