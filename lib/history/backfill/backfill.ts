import { appendFile } from "node:fs/promises";
import { createScope } from "../../async/scope.ts";
import type { State } from "../../indexer/cursor/state.ts";
import { type BlockRange, clipRanges, subtractRanges } from "../../protocol/block-ranges.ts";
import { type Finished, openStateFile } from "./state-file.ts";

/** `omitted` counts the payments that were left out for their token. */
export type Counts = { records: number; omitted: number };

type Options = {
  /** All that decides the result. The state file of another job is refused. */
  job: BlockRange & { rangeBlocks: number };
  /** The blocks of the job that this run is to do, by default all. */
  part?: BlockRange;
  journal: string;
  state: Pick<State, "epoch" | "epochs">;
  concurrency: number;
  /** Has one range answered in full, in the state's epoch. */
  fetch(range: BlockRange, signal: AbortSignal): Promise<Counts>;
  /** Whether what `fetch` stored of a finished range is still there. */
  isKept(range: BlockRange): boolean;
  onProgress(blocks: number): void;
};

/** `resumed` counts the ranges that an earlier run had finished. The other totals include those. */
type Totals = Counts & { ranges: number; resumed: number };

/** Fetches each range that the state file lacks, several at a time. The first failure stops the rest. */
export async function backfill(options: Options, signal: AbortSignal): Promise<Totals> {
  const { job, part = job, journal, state, concurrency, fetch, isKept, onProgress } = options;
  const recorded = await openStateFile(journal, job, state);
  // A range whose file was lost and written again is recorded twice.
  const kept = new Map(recorded.filter(isKept).map((range) => [range.fromBlock, range]));
  const finished = clipRanges([...kept.values()], part.fromBlock, part.toBlock);
  const totals = { ranges: 0, resumed: finished.length, records: 0, omitted: 0 };
  let blocks = 0;

  function count({ fromBlock, toBlock, records, omitted = 0 }: Finished): void {
    totals.ranges++;
    totals.records += records;
    totals.omitted += omitted;
    blocks += toBlock - fromBlock + 1;
    onProgress(blocks);
  }

  function* unfinished(): Generator<BlockRange> {
    const byRange = Map.groupBy(finished, ({ fromBlock }) => Math.floor((fromBlock - job.fromBlock) / job.rangeBlocks));
    for (let index = 0, fromBlock = job.fromBlock; fromBlock <= part.toBlock; index++, fromBlock += job.rangeBlocks) {
      const range = clipRanges([{ fromBlock, toBlock: fromBlock + job.rangeBlocks - 1 }], part.fromBlock, part.toBlock);
      yield* subtractRanges(range, byRange.get(index) ?? []);
    }
  }

  using scope = createScope(signal);
  const ranges = unfinished();
  async function work(): Promise<void> {
    for (const range of ranges) {
      scope.signal.throwIfAborted();
      const done = { ...range, epoch: state.epoch, ...(await fetch(range, scope.signal)) };
      await appendFile(journal, `${JSON.stringify(done)}\n`);
      count(done);
    }
  }

  finished.forEach(count);
  await Promise.all(Array.from({ length: concurrency }, () => work().catch(scope.end)));
  scope.signal.throwIfAborted();
  return totals;
}
