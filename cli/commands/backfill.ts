import { Option } from "commander";
import type { BlockRange } from "../../lib/protocol/block-ranges.ts";
import { EXAMPLE_RANGE, FORMAT, JSON_REPORT, TIMEOUT, whole, withRange } from "../arguments.ts";
import type { Options } from "../backfill/job.ts";
import type { History } from "../connect-history.ts";
import { defineCommand } from "../define-command.ts";
import { cursorBlock } from "../open-cursor.ts";
import { resolveRange } from "../resolve-range.ts";
import { interruptibly } from "../terminal.ts";

const command = defineCommand({
  name: "backfill",
  description: "replay a long range and fill the archive, in parallel; resumable",
  examples: [
    `cei backfill ${EXAMPLE_RANGE} --output records`,
    "cei backfill --from 2026-01-01 --to latest --archive-only",
  ],
});

export const backfill = withRange(command)
  .addOption(
    new Option("--archive-only", "only fill the archive, and send no records").conflicts([
      "replyTo",
      "output",
      "format",
      "token",
      "type",
    ]),
  )
  .option("--reply-to <topic>", "the topic that gets the records (default: the response topic)")
  .option("--output <folder>", "also write a file for each range there")
  .option(...FORMAT)
  .option("--state <file>", "where finished ranges are recorded (default: backfill-PREFIX-FROM-TO.state)")
  .option("--range-blocks <N>", "blocks in each range", whole(1), 2000)
  .option("--concurrency <N>", "ranges asked for at once", whole(1, 64), 4)
  .option(...TIMEOUT)
  .option(...JSON_REPORT)
  .action(action);

/** The queue for the replies is opened only if the indexer must be asked. */
async function chooseRange(options: Options, signal: AbortSignal): Promise<BlockRange> {
  const { connectHistory } = await import("../connect-history.ts");
  await using opened = new AsyncDisposableStack();
  let history: History | undefined;
  async function find(time?: number): ReturnType<History["findBlock"]> {
    history ??= opened.use(await connectHistory({ timeout: options.timeout }, ""));
    return history.findBlock(time, signal);
  }
  const latest = options.archiveOnly ? async () => (await find()).confirmedBlock : cursorBlock;
  return await resolveRange(options, { latest, find });
}

async function action(options: Options): Promise<void> {
  const { archiveOnly } = await import("../backfill/archive.ts");
  const { replay } = await import("../backfill/replay.ts");
  let code = 0;
  const interrupted = await interruptibly(async (signal) => {
    const range = await chooseRange(options, signal);
    if (options.archiveOnly) await archiveOnly(options, range, signal);
    else code = await replay(options, range, signal);
  });
  process.exitCode = interrupted || code;
}
