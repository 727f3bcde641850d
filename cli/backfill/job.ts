import { hash } from "node:crypto";
import { hostname } from "node:os";
import { resolve } from "node:path";
import type { BlockRange } from "../../lib/protocol/block-ranges.ts";
import type { RangeOptions } from "../arguments.ts";
import type { Format } from "../format-records.ts";
import { remark } from "../terminal.ts";

export type Options = RangeOptions & {
  archiveOnly?: boolean;
  replyTo?: string;
  output?: string;
  format: Format;
  state?: string;
  rangeBlocks: number;
  concurrency: number;
  timeout: number;
  json?: boolean;
};

/** Names the queue of the replies, so that a later run of the job can remove what a killed one left. */
export const jobIdOf = (journal: string, job: object): string =>
  hash("sha256", JSON.stringify([hostname(), resolve(journal), job])).slice(0, 16);

export const remarkJournal = (journal: string, { toBlock }: BlockRange): void =>
  remark(`Finished ranges are kept in ${journal}. The same command, with --to-block ${toBlock}, goes on from there.`);
