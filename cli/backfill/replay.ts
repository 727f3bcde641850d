import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Counts, backfill as runJob } from "../../lib/history/backfill/backfill.ts";
import { fileName, removeParts } from "../../lib/history/backfill/output-files.ts";
import { replaceFile } from "../../lib/history/backfill/replace-file.ts";
import { replyTopic } from "../../lib/history/reply-topic.ts";
import { highWaterMark } from "../../lib/indexer/cursor/tail.ts";
import type { BlockRange } from "../../lib/protocol/block-ranges.ts";
import { NO_ARCHIVE } from "../../lib/protocol/block-requests.ts";
import { responseTopic } from "../../lib/protocol/topics.ts";
import { chooseTokens } from "../choose-tokens.ts";
import { connectHistory, remarkOmissions } from "../connect-history.ts";
import { findFamily } from "../find-family.ts";
import { createFormatter } from "../format-records.ts";
import { openCursor } from "../open-cursor.ts";
import { progressBar } from "../progress-bar.ts";
import { remark, report } from "../terminal.ts";
import { archive } from "./archive.ts";
import { followCursor } from "./follow-cursor.ts";
import { jobIdOf, type Options, remarkJournal } from "./job.ts";

/** An indexer that is within this many blocks of the range's end is about to reach it. */
const NEAR_BLOCKS = 32;

/** Sends the records of the blocks that the indexer has reached, and archives the others. Gives the exit code. */
export async function replay(options: Options, range: BlockRange, signal: AbortSignal): Promise<number> {
  const { rangeBlocks, concurrency, format, type: eventTypes, replyTo } = options;
  const { fromBlock, toBlock } = range;
  const cursor = openCursor();
  const { chainId, prefix } = cursor;
  // Only the indexer knows which reply topics it allows, but its own topics can be refused here already.
  replyTopic(replyTo, { prefix, replyTopics: ["*"] });
  const state = await cursor.state();
  const query = { domainSeparators: chooseTokens(state.watched, options.token), eventTypes };
  const topic = replyTo ?? responseTopic(prefix);
  const output = options.output && resolve(options.output);
  const job = { chainId, prefix, fromBlock, toBlock, rangeBlocks, ...query, topic, output, format };
  const journal = options.state ?? `backfill-${prefix}-${fromBlock}-${toBlock}.state`;
  const formatter = createFormatter(format, eventTypes, await findFamily(options));
  if (output) await mkdir(output, { recursive: true });

  const fileOf = (range: BlockRange): string | undefined => output && join(output, fileName(range, job));
  function isKept(range: BlockRange): boolean {
    const file = fileOf(range);
    return !file || existsSync(file);
  }

  const remedy = `Delete ${journal} to start again, or see backfill in docs/operations.md`;
  await using history = await connectHistory({ ...options, jobId: jobIdOf(journal, job) }, remedy);

  async function fetch(range: BlockRange, signal: AbortSignal): Promise<Counts> {
    const counts = { records: 0, omitted: 0 };
    async function* text(): AsyncGenerator<string> {
      yield formatter.header;
      for await (const page of history.pages({ ...query, ...range, epoch: state.epoch }, signal)) {
        counts.records += page.records.length;
        counts.omitted += page.omitted;
        yield output ? formatter.lines(page.records) : "";
      }
    }
    const file = fileOf(range);
    if (output) await removeParts(output, range, job);
    await (file ? replaceFile(file, text()) : Array.fromAsync(text()));
    return counts;
  }

  remarkJournal(journal, range);
  const run = { job, journal, state, concurrency };
  const isExport = Boolean(output || replyTo);
  const reached = highWaterMark(state).number;
  let archived: BlockRange | undefined;
  let through = toBlock;
  if (toBlock > reached) {
    const part = { fromBlock: Math.max(fromBlock, reached + 1), toBlock };
    remark(`The indexer is at block ${reached}, so blocks ${part.fromBlock} to ${toBlock} are to be archived for it.`);
    if (await archive(history, { ...run, part, journal: `${journal}.archive` }, signal)) {
      archived = part;
      const isAwaited = isExport || toBlock - reached <= NEAR_BLOCKS;
      through = Math.min(
        toBlock,
        isAwaited ? await followCursor(cursor.state, { toBlock, timeout: options.timeout }, signal) : reached,
      );
    } else remark(`${NO_ARCHIVE}. Without one, it must reach these blocks by itself.`);
  }

  const part = { fromBlock, toBlock: Math.max(through, fromBlock - 1) };
  using bar = progressBar(part);
  const totals = await runJob({ ...run, part, fetch, isKept, onProgress: bar.update }, signal);
  bar[Symbol.dispose]();
  const unsent = through < toBlock ? { fromBlock: part.toBlock + 1, toBlock } : undefined;
  report(options.json, { fromBlock, toBlock, ...totals, archived, unsent, topic, output, state: journal }, [
    through >= fromBlock &&
      `Blocks ${fromBlock} to ${through} are done: ${totals.records} record(s) in ${totals.ranges} range(s), of which ${totals.resumed} were done before.`,
    through >= fromBlock && `The records went to the topic ${topic}${output ? `, and to ${output}` : ""}.`,
    unsent &&
      `Blocks ${unsent.fromBlock} to ${toBlock} are in the archive, and the indexer will publish them from there. Their records were not sent: for those, run this again once it has.`,
  ]);
  remarkOmissions(totals.omitted);
  // An export that lacks blocks must not pass for complete.
  return unsent && isExport ? 1 : 0;
}
