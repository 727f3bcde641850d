import type { Clock } from "../../../async/clock.ts";
import type { SuiChainId } from "../../../protocol/chain.ts";
import { asciiJson } from "../../../protocol/json.ts";
import { covers } from "../../../protocol/messages.ts";
import { MAX_RECORDS_BYTES, TOO_LARGE } from "../../../protocol/packer.ts";
import type { PackageRecord, SuiRecord } from "../../../protocol/sui-record.ts";
import { contractsOf, tokensOf, type WatchSet } from "../../../watch/watch-set.ts";
import { asBuffer, Malformed, typeName } from "../bcs-reader.ts";
import { createCache } from "../cache.ts";
import { base58 } from "../proof/digest.ts";
import type { Item, MoveEvent } from "../proof/prove-contents.ts";
import type { Summary } from "../proof/summary.ts";
import { type Layout, layoutOf } from "./layout.ts";
import type { Packages } from "./packages.ts";
import { readArgs } from "./read-args.ts";

/** Raise it when an event or a balance change gives another record than before, so that the archive is not used for it. */
export const DECODER = "sui r1";

/** An `Undecoded` record keeps this much of an event, so that it fits in a message beside the longest type. */
const MAX_UNDECODED_BYTES = 50_000;

export type Decoder = {
  watchesCoins(checkpoint: number): boolean;
  /** Those that may be watched. They no longer hold on to the reply that they came in. */
  select(checkpoint: number, items: Item[]): Item[];
  /** It may ask the providers about packages, so the items must have been vouched for. */
  decode(summary: Summary, selected: Item[], signal: AbortSignal): Promise<SuiRecord[]>;
};

type Options = { chainId: SuiChainId; packages: Packages; clock: Clock };

export function createDecoder(watched: WatchSet, { chainId, packages, clock }: Options): Decoder {
  const coins = tokensOf(watched);
  const coinsByType = Map.groupBy(coins, ({ address }) => address);
  const declared = Map.groupBy(
    contractsOf(watched).flatMap((contract) => contract.events.map((event) => ({ contract, event }))),
    ({ event }) => `${event.module}::${event.name}`,
  );
  const layouts = createCache<Layout>(200);

  /** The contracts that declare an event of this module and name. It may yet be another package's. */
  const claimants = ({ type }: MoveEvent, checkpoint: number): { name: string; address: string }[] =>
    (declared.get(`${type.module}::${type.name}`) ?? [])
      .filter(({ contract, event }) => covers(contract.ranges, checkpoint) && covers(event.published, checkpoint))
      .map(({ contract }) => contract);

  const isSamePackage = async (one: string, other: string, signal: AbortSignal): Promise<boolean> =>
    one === other || (await packages.originalOf(one, signal)) === (await packages.originalOf(other, signal));

  async function eventRecord(
    event: MoveEvent,
    fields: Omit<PackageRecord, "args">,
    signal: AbortSignal,
  ): Promise<SuiRecord> {
    const { eventType } = fields;
    try {
      const layout = layouts.get(eventType) ?? layouts.set(eventType, await layoutOf(event.type, packages, signal));
      const record = { ...fields, args: readArgs(event.data, layout) };
      if (asciiJson(record).length > MAX_RECORDS_BYTES) throw new Malformed(TOO_LARGE);
      return record;
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      const { length } = event.data;
      const cut =
        length > MAX_UNDECODED_BYTES ? `; data holds the first ${MAX_UNDECODED_BYTES} of ${length} bytes` : "";
      const data = `0x${asBuffer(event.data).toString("hex", 0, MAX_UNDECODED_BYTES)}`;
      const reason = `The event is no ${fields.recordType} that can be shown: ${error.message}${cut}`;
      return { ...fields, recordType: "Undecoded", topics: [], data, reason };
    }
  }

  return {
    watchesCoins: (checkpoint) => coins.some(({ ranges }) => covers(ranges, checkpoint)),
    select: (checkpoint, items) =>
      items.flatMap((item): Item[] => {
        if ("type" in item)
          return claimants(item, checkpoint).length > 0 ? [{ ...item, data: Uint8Array.from(item.data) }] : [];
        const coin = coinsByType.get(item.coinType)?.find(({ ranges }) => covers(ranges, checkpoint));
        // All changes of a coin share one copy of its type.
        return coin ? [{ ...item, coinType: coin.address }] : [];
      }),
    async decode({ number: blockNumber, timestamp: blockTimestamp, hash: blockHash }, selected, signal) {
      const indexedAt = new Date(clock.now()).toISOString();
      const records: SuiRecord[] = [];
      const hashes = new Map<string, string>();
      for (const item of selected) {
        const { logIndex, transaction } = item;
        const transactionHash = hashes.get(transaction) ?? base58(transaction);
        hashes.set(transaction, transactionHash);
        const place = { chainId, blockNumber, blockTimestamp, transactionHash, logIndex };
        if (!("type" in item)) {
          const { coinType, owner, amount } = item;
          const contractAddress = coinType.slice(0, coinType.indexOf(":"));
          records.push({
            recordType: "BalanceChange",
            ...place,
            contractAddress,
            indexedAt,
            coinType,
            owner,
            amount: String(amount),
          });
          continue;
        }
        const { type, sender } = item;
        for (const { name, address: contractAddress } of claimants(item, blockNumber)) {
          if (!(await isSamePackage(type.address, contractAddress, signal))) continue;
          const recordType = `${name}.${type.name}` as const;
          const fields = {
            recordType,
            ...place,
            contractAddress,
            indexedAt,
            blockHash,
            eventType: typeName(type),
            sender,
          };
          const record = await eventRecord(item, fields, signal);
          // Two versions of a package may both be listed. An event then has two records, but never two on one topic.
          const last = records.at(-1);
          if (last?.logIndex !== logIndex || last.recordType !== record.recordType) records.push(record);
        }
      }
      return records;
    },
  };
}
