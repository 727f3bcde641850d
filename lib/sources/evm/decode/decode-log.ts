import { asciiJson } from "../../../protocol/json.ts";
import { covers } from "../../../protocol/messages.ts";
import { MAX_RECORDS_BYTES, TOO_LARGE } from "../../../protocol/packer.ts";
import type { CommonFields, EventRecord } from "../../../protocol/record.ts";
import { topicCount } from "../../../watch/abi-parameter.ts";
import type { Watched } from "../../../watch/watch-set.ts";
import type { Log } from "../log.ts";
import { eventsOf, type Fields } from "./events.ts";
import { Mismatch } from "./read-args.ts";

/** The fields that all records of one batch of logs share. */
export type Stamp = Pick<CommonFields, "chainId" | "indexedAt">;

/** An `Undecoded` record keeps this much of a log's data, so that it always fits in a message. */
const MAX_UNDECODED_BYTES = 100_000;

function recordOf(fields: Fields, log: Log, { chainId, indexedAt }: Stamp): EventRecord {
  const { blockNumber, blockTimestamp, transactionHash, logIndex, address: contractAddress } = log;
  const { recordType } = fields;
  return Object.assign(
    { recordType, chainId, blockNumber, blockTimestamp, transactionHash, logIndex, contractAddress, indexedAt },
    fields,
  );
}

function undecoded({ blockHash, topics, data }: Log, reason: string): Fields {
  const size = data.length / 2 - 1;
  const cut = `; data holds the first ${MAX_UNDECODED_BYTES} of ${size} bytes, and the receipt of the transaction has them all`;
  return {
    recordType: "Undecoded",
    blockHash,
    topics,
    data: data.slice(0, 2 + MAX_UNDECODED_BYTES * 2),
    reason: size > MAX_UNDECODED_BYTES ? reason + cut : reason,
  };
}

/** The record of any log of a watched entry: its event's, or an `Undecoded` one that says why not (invariant 5). */
export function decodeLog(entry: Watched, log: Log, stamp: Stamp): EventRecord {
  const { blockNumber, topics } = log;
  const [selector = ""] = topics;
  const inForce = (eventsOf(entry).get(selector) ?? []).filter(({ ranges }) => covers(ranges, blockNumber));
  // ERC-20 and ERC-721 share a selector, and differ in what is indexed.
  const event = inForce.find(({ abi }) => topicCount(abi.inputs) === topics.length) ?? inForce[0];
  if (!event) {
    const abis =
      entry.kind === "contract"
        ? `ABI of ${entry.name} in force at block ${blockNumber}`
        : "known revision of the Settlement Contract";
    const lacking = selector ? `the selector ${selector}` : "an event without topics";
    return recordOf(undecoded(log, `No ${abis} has ${lacking}`), log, stamp);
  }
  try {
    const { args, size } = event.read(log);
    const record = recordOf(event.fields(args, log, entry), log, stamp);
    if (size > MAX_RECORDS_BYTES / 8 && asciiJson(record).length > MAX_RECORDS_BYTES) throw new Mismatch(TOO_LARGE);
    return record;
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
    return recordOf(undecoded(log, event.explain(error, log)), log, stamp);
  }
}
