import { rm } from "node:fs/promises";
import { type Counts, backfill as runJob } from "../../lib/history/backfill/backfill.ts";
import type { BlockRange } from "../../lib/protocol/block-ranges.ts";
import { NO_ARCHIVE } from "../../lib/protocol/block-requests.ts";
import { notConfirmed } from "../../lib/sources/not-confirmed.ts";
import { connectHistory, type History } from "../connect-history.ts";
import { openCursor } from "../open-cursor.ts";
import { progressBar } from "../progress-bar.ts";
import { report } from "../terminal.ts";
import { jobIdOf, type Options, remarkJournal } from "./job.ts";

type Run = Pick<Parameters<typeof runJob>[0], "job" | "journal" | "state" | "concurrency"> & { part: BlockRange };

/** Has the workers archive `part` of the job. Gives false if they have no archive. */
export async function archive(history: History, run: Run, signal: AbortSignal): Promise<boolean> {
  const { part, journal } = run;
  const found = await history.findBlock(undefined, signal);
  if (found.archive === "off") return false;
  if (part.toBlock > found.confirmedBlock) throw new Error(notConfirmed(part.toBlock, found.confirmedBlock));
  async function fetch(range: BlockRange, signal: AbortSignal): Promise<Counts> {
    await history.archiveBlocks(range, signal);
    return { records: 0, omitted: 0 };
  }
  using bar = progressBar(part);
  await runJob({ ...run, fetch, isKept: () => true, onProgress: bar.update }, signal);
  // From here on the archive itself shows what it has, so the same command can mend it later.
  await rm(journal);
  return true;
}

export async function archiveOnly(options: Options, range: BlockRange, signal: AbortSignal): Promise<void> {
  const { rangeBlocks, concurrency } = options;
  const { chainId, prefix, ...cursor } = openCursor();
  const state = await cursor.state();
  const job = { chainId, prefix, archiveOnly: true, ...range, rangeBlocks };
  const journal = options.state ?? `backfill-${prefix}-${range.fromBlock}-${range.toBlock}-archive.state`;
  await using history = await connectHistory({ ...options, jobId: jobIdOf(journal, job) }, "");
  remarkJournal(journal, range);
  if (!(await archive(history, { job, part: range, journal, state, concurrency }, signal))) throw new Error(NO_ARCHIVE);
  report(options.json, { ...range, archived: range }, [
    `Blocks ${range.fromBlock} to ${range.toBlock} are in the archive. No records were sent.`,
  ]);
}
