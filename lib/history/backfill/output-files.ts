import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { BlockRange } from "../../protocol/block-ranges.ts";

type Job = BlockRange & { rangeBlocks: number; format: string };

/** The names sort in chain order. A file that has only some blocks of one of the job's ranges is marked as a part. */
export function fileName({ fromBlock, toBlock }: BlockRange, job: Job): string {
  const isWhole =
    (fromBlock - job.fromBlock) % job.rangeBlocks === 0 &&
    toBlock === Math.min(fromBlock + job.rangeBlocks - 1, job.toBlock);
  const blocks = [fromBlock, toBlock].map((block) => String(block).padStart(10, "0")).join("-");
  return `${blocks}${isWhole ? "" : ".part"}.${job.format}`;
}

/** Removes the parts that a crash or a reorg has left in an unfinished range, or its records would be there twice. */
export async function removeParts(folder: string, { fromBlock, toBlock }: BlockRange, { format }: Job): Promise<void> {
  for (const name of await readdir(folder)) {
    const [, first, last, ending] = /^(\d+)-(\d+)\.part\.(\w+)$/.exec(name) ?? [];
    if (ending === format && Number(first) <= toBlock && fromBlock <= Number(last)) {
      await rm(join(folder, name), { force: true });
    }
  }
}
