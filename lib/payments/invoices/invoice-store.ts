import type { Payments } from "../index.ts";
import type { InvoiceRef } from "../store/change-log.ts";
import { type Key, keyFor, type Stored, sortable } from "../store/table.ts";
import { publishEvent } from "../webhooks/events.ts";
import { type Invoice, type Status, statusOf } from "./invoice.ts";
import { viewOf } from "./view.ts";

/** The events above version `since` come from the last write, and a crash may have kept them from being published. */
export type StoredInvoice = Stored<Invoice & { since: number }>;

export const invoiceKey = (id: string): Key => keyFor("invoice", id);
export const invoiceList = (status: Status): string => `invoices#${status}`;

export async function findInvoice({ table }: Payments, { id, nonce }: InvoiceRef): Promise<StoredInvoice | undefined> {
  const stored: StoredInvoice | undefined = await table.get(invoiceKey(id));
  return stored?.value.nonce === nonce ? stored : undefined;
}

/** A draft is no invoice yet. */
export async function findOpened({ table }: Payments, id: string): Promise<Invoice | undefined> {
  const invoice = (await table.get<Invoice>(invoiceKey(id)))?.value;
  return invoice?.seq === undefined ? undefined : invoice;
}

async function publishLast(payments: Payments, { value: invoice }: StoredInvoice): Promise<void> {
  for (const { id, type, at, version } of invoice.story.filter(({ version }) => version > invoice.since)) {
    await publishEvent(payments, { id, type, at, rank: version, data: { ...viewOf(invoice), version } });
  }
}

/**
 * Applies a pure change, and publishes its events. They are stored inside the invoice first, so a caller that repeats
 * the call after a crash loses none. Undefined if there is no such invoice.
 */
export async function updateInvoice(
  payments: Payments,
  ref: InvoiceRef,
  change: (invoice: Invoice, now: number) => Invoice,
): Promise<Invoice | undefined> {
  for (;;) {
    const stored = await findInvoice(payments, ref);
    if (!stored) return undefined;
    await publishLast(payments, stored);
    const next = change(stored.value, payments.clock.now());
    if (next === stored.value) return next;
    const listing = { listName: invoiceList(statusOf(next)), listOrder: `${sortable(next.createdAt)}#${next.id}` };
    const written = await payments.table.put(stored, { ...next, since: stored.value.version }, stored, listing);
    if (!written) continue;
    await publishLast(payments, written);
    return next;
  }
}

/** Makes a draft an invoice. Whoever first sees it in the log of changes does this: the API, or a chain's consumer. */
export const openInvoice = (payments: Payments, ref: InvoiceRef, seq: number): Promise<Invoice | undefined> =>
  updateInvoice(payments, ref, (invoice) => (invoice.seq === undefined ? { ...invoice, seq } : invoice));
