import { asciiJson } from "./json.ts";
import { positionOf } from "./position.ts";
import type { AnyRecord } from "./sui-record.ts";

/** SNS takes 256 KiB. The rest is for the envelope and the attributes. */
export const MAX_RECORDS_BYTES = 254 * 1024;
export const TOO_LARGE = `its record would be larger than the ${MAX_RECORDS_BYTES} bytes that a message holds`;

/** Records of one type for one message. They follow the position `after`. */
export type Batch = { recordType: string; after: string; records: AnyRecord[] };

export type Packer = {
  /** Gives the batch before, if this record no longer fits in it. */
  add(record: AnyRecord): Batch | undefined;
  /** The batch that is being filled. */
  open(): Batch;
};

/** Packs the records of one type, which follow the position `after`. The same records always give the same batches. */
export function createPacker(recordType: string, after: string, maxCount: number): Packer {
  let batch: Batch = { recordType, after, records: [] };
  let size = 0;
  return {
    add(record) {
      const bytes = asciiJson(record).length;
      const previous = batch.records.at(-1);
      let full: Batch | undefined;
      if (previous && (batch.records.length >= maxCount || size + bytes > MAX_RECORDS_BYTES)) {
        full = batch;
        batch = { recordType, after: positionOf(previous), records: [] };
        size = 0;
      }
      batch.records.push(record);
      size += bytes + 1;
      return full;
    },
    open: () => batch,
  };
}
