import { inParallel } from "../../async/in-parallel.ts";
import type { AnyRecord, Turn } from "../../consumer/index.ts";
import type { Payments } from "../index.ts";
import { earliestTime, type Invoice } from "../invoices/invoice.ts";
import { openInvoice } from "../invoices/invoice-store.ts";
import { entriesAfter, type InvoiceChange, isInvoiceChange } from "../store/change-log.ts";
import { type ChainState, lowest } from "./chain-state.ts";
import { chainSetOf, scheduleExpiry } from "./expiry.ts";

const BATCH = 500;

export type Admission = {
  turn: Turn;
  /** The consumer's first block. */
  fromBlock: number;
  keep(records: AnyRecord[], turn: Turn): Promise<void>;
  signal: AbortSignal;
};

/**
 * Takes up the next invoices in the log of changes, and gives the last entry that it has read. Their deadlines are
 * scheduled. If the filter has already passed records that are recent enough to pay them, those are fetched again.
 */
export async function admitInvoices(payments: Payments, state: ChainState, admission: Admission): Promise<number> {
  const { turn, fromBlock, keep, signal } = admission;
  const { listed } = state;
  const changes: (InvoiceChange & { seq: number })[] = [];
  let through = listed.seq;
  for await (const { value: entry } of entriesAfter(payments.table, state.fetched)) {
    if (entry.seq > listed.seq) break;
    const own = entry.changes.filter(isInvoiceChange).filter(({ chainIds }) => chainIds.includes(state.chainId));
    if (changes.push(...own.map((change) => ({ ...change, seq: entry.seq }))) < BATCH) continue;
    through = entry.seq;
    break;
  }

  const tooNew: Invoice[] = [];
  await inParallel(changes, async ({ invoice: ref, seq }) => {
    const invoice = await openInvoice(payments, ref, seq);
    if (!invoice) return;
    await scheduleExpiry(payments, invoice);
    state.deadlines[chainSetOf(invoice)] = lowest(state.deadlines[chainSetOf(invoice)], invoice.deadline);
    if (earliestTime(invoice) <= listed.at) tooNew.push(invoice);
  });
  if (tooNew.length === 0) return through;

  const since = Math.min(...tooNew.map(earliestTime));
  const before = state.marks.findLast(({ at }) => at < since);
  const targets = tooNew.flatMap(({ targets }) => targets).filter(({ chainId }) => chainId === state.chainId);
  const query = {
    fromBlock: before ? before.block + 1 : fromBlock,
    toBlock: listed.block,
    wallets: [...new Set(targets.map(({ recipient }) => recipient))],
  };
  for await (const records of turn.history(query, signal)) await keep(records, turn);
  return through;
}
