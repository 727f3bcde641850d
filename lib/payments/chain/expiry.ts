import { inParallel } from "../../async/in-parallel.ts";
import type { Payments } from "../index.ts";
import { chainIdsOf, type Invoice, isAwaitingMoney } from "../invoices/invoice.ts";
import { updateInvoice } from "../invoices/invoice-store.ts";
import { expire } from "../invoices/transitions.ts";
import type { InvoiceRef } from "../store/change-log.ts";
import { type Stored, sortable, take } from "../store/table.ts";
import { type ChainState, SETTLEMENT } from "./chain-state.ts";

type Deadline = InvoiceRef & { deadline: number };

const BATCH = 100;
const RETRY_MS = 10_000;
/** The wait grows by this much for each invoice that is held, so that many of them cost no more reads than a few. */
const RETRY_MS_EACH = 100;

/** Deadlines are kept apart for each set of chains, so that one chain's outage delays no invoice that does not accept it. */
export const chainSetOf = (invoice: Invoice): string => chainIdsOf(invoice).join(" ");

/** `version` makes it a new item, which a sweep that has already seen the invoice paid does not remove. */
export async function scheduleExpiry({ table }: Payments, invoice: Invoice, version = 0): Promise<void> {
  const { id, nonce, deadline } = invoice;
  const key = { pk: `deadlines#${chainSetOf(invoice)}`, sk: `${sortable(deadline)}#${nonce}#${version}` };
  await table.put<Deadline>(key, { id, nonce, deadline });
}

/** Why an invoice cannot expire yet, or undefined if every block that could pay it has been read. */
export function whyNotExpired(invoice: Invoice, chains: ChainState[]): string | undefined {
  for (const { chainId, token, watchedFrom } of invoice.targets) {
    const chain = chains.find((chain) => chain.chainId === chainId);
    const isCurrent =
      chain && chain.admitted >= (invoice.seq ?? Infinity) && chain.epoch >= (invoice.epochs[chainId] ?? 0);
    if (!isCurrent || chain.complete.at <= invoice.deadline)
      return `chain ${chainId} has not been read past the deadline`;
    const source = invoice.request.orderReference ? SETTLEMENT : token;
    const gap = chain.gaps.find(
      (gap) =>
        gap.source === source &&
        gap.toBlock >= watchedFrom &&
        gap.toAt > invoice.createdAt / 1000 &&
        gap.fromAt <= invoice.deadline,
    );
    if (!gap) continue;
    const name = source === SETTLEMENT ? "the Settlement Contract" : `the token ${token}`;
    const cause = gap.cause === "unwatched" ? `${name} was not watched` : `a log of ${name} could not be decoded`;
    return `on chain ${chainId}, ${cause}. Mend that, and rewind the indexer to block ${gap.fromBlock - 1}`;
  }
  return undefined;
}

/** The time through which all chains of a set are complete. */
const completeAt = (set: string, chains: ChainState[]): number =>
  Math.min(...set.split(" ").map((id) => chains.find(({ chainId }) => chainId === id)?.complete.at ?? 0));

const dueSets = ({ deadlines }: ChainState, chains: ChainState[]): string[] =>
  Object.keys(deadlines).filter((set) => (deadlines[set] ?? Infinity) < completeAt(set, chains));

export const isExpiryDue = (state: ChainState, chains: ChainState[], now: number): boolean =>
  (state.retryExpiryAt ?? Infinity) <= now || dueSets(state, chains).length > 0;

/** Expires the invoices whose chains are all complete past their deadlines. It gives the reasons of those that are held. */
export async function expireInvoices(
  payments: Payments,
  state: ChainState,
  chains: ChainState[],
  hasTime: () => boolean,
): Promise<string[]> {
  const { table, clock } = payments;
  const held: string[] = [];
  if ((state.retryExpiryAt ?? Infinity) <= clock.now()) {
    for (const set of Object.keys(state.deadlines)) state.deadlines[set] = 0;
    state.retryExpiryAt = null;
  }

  async function sweep(item: Stored<Deadline>): Promise<void> {
    const invoice = await updateInvoice(payments, item.value, (invoice, now) =>
      whyNotExpired(invoice, chains) ? invoice : expire(invoice, now),
    );
    if (!invoice || !isAwaitingMoney(invoice)) return table.remove(item);
    held.push(`The invoice ${invoice.id} cannot expire: ${whyNotExpired(invoice, chains)}`);
    state.retryExpiryAt = Math.max(state.retryExpiryAt ?? 0, clock.now() + RETRY_MS) + RETRY_MS_EACH;
  }

  for (const set of dueSets(state, chains)) {
    const limit = completeAt(set, chains);
    for (let after = sortable(state.deadlines[set] ?? 0); ; ) {
      const items = await take(table.range<Deadline>(`deadlines#${set}`, { after, pageSize: BATCH }), BATCH);
      const due = items.filter(({ value }) => value.deadline < limit);
      await inParallel(due, sweep);
      const last = due[BATCH - 1];
      state.deadlines[set] = (last ?? items[due.length])?.value.deadline ?? null;
      if (!last) break;
      // Stopping inside one second could repeat the same held invoices for ever.
      if (!hasTime() && last.value.deadline > (due[0]?.value.deadline ?? 0)) return held;
      after = last.sk;
    }
  }
  return held;
}
