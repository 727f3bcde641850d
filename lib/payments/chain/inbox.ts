import { inParallel } from "../../async/in-parallel.ts";
import type { Context } from "../../consumer/index.ts";
import { type Stored, sortable, type Table } from "../store/table.ts";
import type { MoneyRecord } from "./incoming.ts";

/** A record that names a watched address. It stays in its chain's inbox until it is final, or void. */
export type Arrival = { key: string; epoch: number; record: MoneyRecord; isDeposit: boolean };

/** A process that has fallen behind another knows nothing of later epochs, so it leaves their arrivals alone. */
export const isVoid = ({ key, epoch, record }: Arrival, known: Pick<Context, "epoch" | "keyOf">): boolean =>
  epoch <= known.epoch && key !== known.keyOf(record);

/** `walkInbox` hands over about this many arrivals at a time. */
const BATCH = 100;

const partitionOf = (chainId: string): string => `inbox#${chainId}`;

/** An arrival that is there already stays, but becomes a deposit if it was first stored for an invoice's sake. */
export const storeArrivals = (table: Table, arrivals: Arrival[]): Promise<unknown> =>
  inParallel(arrivals, async (arrival) => {
    const { chainId, blockNumber, logIndex } = arrival.record;
    const key = { pk: partitionOf(chainId), sk: `${sortable(blockNumber)}#${sortable(logIndex)}#${arrival.key}` };
    for (let known: Stored<Arrival> | undefined; !(await table.put(key, arrival, known)) && arrival.isDeposit; ) {
      known = await table.get(key);
      if (known?.value.isDeposit) return;
    }
  });

type Walk = { chainId: string; fromBlock: number; toBlock: number; hasTime(): boolean };

/**
 * Gives `work` the arrivals of these blocks in chain order, some whole blocks at a time. It resolves to the lowest
 * block from there on that it has not handled, or null if the inbox holds none.
 */
export async function walkInbox(
  table: Table,
  { chainId, fromBlock, toBlock, hasTime }: Walk,
  work: (arrivals: Stored<Arrival>[]) => Promise<unknown>,
): Promise<number | null> {
  let batch: Stored<Arrival>[] = [];
  let next: number | null = null;
  for await (const stored of table.range<Arrival>(partitionOf(chainId), { after: sortable(fromBlock) })) {
    const { blockNumber } = stored.value.record;
    const isFull = batch.length >= BATCH && blockNumber !== batch.at(-1)?.value.record.blockNumber;
    if (isFull) {
      await work(batch);
      batch = [];
    }
    if (blockNumber > toBlock || (isFull && !hasTime())) {
      next = blockNumber;
      break;
    }
    batch.push(stored);
  }
  await work(batch);
  return next;
}
