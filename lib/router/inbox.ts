import type { Clock } from "../async/clock.ts";
import { inParallel } from "../async/in-parallel.ts";
import type { Item } from "../aws/dynamodb.ts";
import type { AnyRecord } from "../consumer/index.ts";
import type { Items } from "./items.ts";
import { eventKey, isSettled, pending, placeBefore, placeOf, revived } from "./processing.ts";
import type { ProcessingTable, Stored } from "./table.ts";

/**
 * The item that holds the inbox's cursor. Every event before its `next` has been routed. No event before its
 * `retracted`, or at all if it has none, is retracted. `expired` is the highest block of a deleted event.
 */
const CURSOR = "#mark";
const START = "0";
const END = "~";
/** An indexer that has halted brings no new branch, so retracted events wait only this long to come again. */
const RETURN_MS = 30_000;

/** Gives false to stop at that event, which then comes first the next time. */
type Visit = (stored: Stored) => Promise<boolean>;

/** Each type has its own topic, so records arrive out of chain order. They wait here, and are taken in order. */
export type Inbox = {
  receive(records: AnyRecord[], keyOf: (record: AnyRecord) => string): Promise<void>;
  retractAbove(blockNumber: number): Promise<void>;
  /**
   * Goes on from where it stopped, through this block. After a retraction `sweep` visits the events first, so that
   * the retracted ones are voided before `route` visits any that replace them.
   */
  walk(blockNumber: number, route: Visit, sweep: Visit): Promise<void>;
  /** Deletes the settled events through this block that were last worked on before `time`. False if it had to pause. */
  expire(blockNumber: number, time: number, mustPause: () => boolean): Promise<boolean>;
  /** Whether an event above this block has been deleted. */
  hasExpiredAbove(blockNumber: number): Promise<boolean>;
};

export function createInbox(items: Items, table: ProcessingTable, clock: Clock): Inbox {
  async function moveCursor(cursor: Item | undefined, changes: Item): Promise<void> {
    if (Object.entries(changes).every(([name, place]) => place === cursor?.[name])) return;
    const isMoved = await items.put(CURSOR, { next: START, ...cursor, ...changes }, cursor?.revision);
    if (!isMoved) throw new Error("Another router of this name is running");
  }

  async function goBackTo(place: string): Promise<void> {
    const cursor = await items.get(CURSOR);
    if (cursor && place < String(cursor.next)) await moveCursor(cursor, { next: place });
  }

  async function admit(record: AnyRecord, key: string): Promise<void> {
    if (await table.add(pending(key, record, clock.now()))) return;
    const known = await table.get(key);
    if (known?.branch === "void") await table.replace({ ...revived(known, clock.now()), revision: known.revision });
    else if (known?.undo) await table.replace({ ...known, undo: "returned" });
    else if (known?.branch) await table.replace({ ...known, branch: undefined });
  }

  /** Gives the place to go on from, if retracted events may be left. Those from `end` on may yet come again. */
  async function sweepFrom(from: string, end: string, sweep: Visit): Promise<string | undefined> {
    for await (const stored of table.between(from, END)) {
      const place = placeOf(stored.key);
      // A record without a block hash has another key on the new branch, so it cannot come again.
      const mayReturn = place >= end && stored.branch === "retracted" && "blockHash" in stored.record;
      if (mayReturn || !(await sweep(stored))) return place;
    }
    return undefined;
  }

  return {
    async receive(records, keyOf) {
      const [first] = records;
      if (first) await goBackTo(placeBefore(first.blockNumber, first.logIndex));
      await inParallel(records, (record) => admit(record, eventKey(record, keyOf)));
    },
    async retractAbove(blockNumber) {
      const from = placeBefore(blockNumber + 1);
      const cursor = await items.get(CURSOR);
      const retracted = cursor?.retracted && String(cursor.retracted) < from ? cursor.retracted : from;
      await moveCursor(cursor, { retracted, retractedAt: clock.now() });
      for await (const stored of table.between(from, END)) {
        if (!stored.branch) await table.replace({ ...stored, branch: "retracted" });
        else if (stored.undo === "returned") await table.replace({ ...stored, undo: "begun" });
      }
    },
    async walk(blockNumber, route, sweep) {
      const cursor = await items.get(CURSOR);
      const end = placeBefore(blockNumber + 1);
      const waitFrom = clock.now() > Number(cursor?.retractedAt ?? 0) + RETURN_MS ? END : end;
      const retracted = cursor?.retracted ? await sweepFrom(String(cursor.retracted), waitFrom, sweep) : undefined;
      let next = cursor?.next;
      if (!retracted || retracted >= end) {
        for await (const stored of table.between(String(next ?? START), end)) {
          if (!(await route(stored))) break;
          // The space sorts before all that could follow in a longer key.
          next = `${placeOf(stored.key)} `;
        }
      }
      await moveCursor(cursor, { ...(next && { next }), retracted });
    },
    async expire(blockNumber, time, mustPause) {
      for await (const stored of table.between(START, placeBefore(blockNumber + 1))) {
        const { processedAt, receivedAt, record } = stored;
        if (mustPause()) return false;
        if (Date.parse(receivedAt) > time) break;
        if (!isSettled(stored) || Date.parse(processedAt ?? receivedAt) > time) continue;
        const cursor = await items.get(CURSOR);
        if (record.blockNumber > Number(cursor?.expired ?? -1))
          await moveCursor(cursor, { expired: record.blockNumber });
        await table.remove(stored);
      }
      return true;
    },
    hasExpiredAbove: async (blockNumber) => Number((await items.get(CURSOR))?.expired ?? -1) > blockNumber,
  };
}
