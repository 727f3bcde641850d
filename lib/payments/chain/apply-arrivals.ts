import { hash } from "node:crypto";
import { inParallel } from "../../async/in-parallel.ts";
import type { Payments } from "../index.ts";
import { findInvoice, updateInvoice } from "../invoices/invoice-store.ts";
import { addPayment, finalizePayments, voidPayment } from "../invoices/transitions.ts";
import type { InvoiceRef } from "../store/change-log.ts";
import type { Stored } from "../store/table.ts";
import { forbidEvent, publishEvent, republishEvent } from "../webhooks/events.ts";
import { scheduleExpiry } from "./expiry.ts";
import type { Arrival } from "./inbox.ts";
import { paymentOf } from "./incoming.ts";
import { assign, findOwners, type Known, readOwner } from "./owners.ts";

// What happens to an arrival: it is counted once its block is complete, and later settled or reversed.
// A crash repeats each step, and each step changes nothing the second time. A reversal also leaves marks that
// refuse a count which comes after it, from a delayed write or from a process that has not heard of the reorg.

type DepositStage = "confirmed" | "settled" | "reversed";

/** The events of one deposit differ only in the end of their ids. */
const depositEventId = ({ key }: Arrival, stage: DepositStage): string =>
  `dep_${hash("sha256", key).slice(0, 32)}_${stage}`;

async function announceDeposits(payments: Payments, arrivals: Arrival[], stage: DepositStage): Promise<void> {
  const deposits = arrivals.filter(({ isDeposit }) => isDeposit);
  const at = payments.clock.now();
  await inParallel(deposits.entries(), async ([index, arrival]) => {
    if (stage === "reversed") await forbidEvent(payments, depositEventId(arrival, "confirmed"));
    // A deposit that was never announced has no later events.
    if (stage !== "confirmed" && !(await republishEvent(payments, depositEventId(arrival, "confirmed")))) return;
    const rank = (stage === "confirmed" ? 0 : 1_000_000) + index;
    await publishEvent(payments, {
      id: depositEventId(arrival, stage),
      type: `deposit.${stage}`,
      at,
      rank,
      data: arrival.record,
    });
  });
}

/** Invoices are worked on side by side, each with its own arrivals in chain order. */
function forEachInvoice(
  arrivals: Arrival[],
  owners: Map<Arrival, InvoiceRef | null | undefined>,
  work: (owner: InvoiceRef, own: Arrival[]) => Promise<unknown>,
): Promise<unknown> {
  const groups = Map.groupBy(arrivals, (arrival) => owners.get(arrival)?.nonce);
  return inParallel(groups.values(), async (own) => {
    const owner = own[0] && owners.get(own[0]);
    if (owner) await work(owner, own);
  });
}

const together = (...tasks: (() => Promise<void>)[]): Promise<unknown> => inParallel(tasks, (task) => task());

export function count(payments: Payments, arrivals: Arrival[], known: Known): Promise<unknown> {
  async function payInvoices(): Promise<void> {
    await forEachInvoice(arrivals, await findOwners(payments, arrivals, known), async (owner, own) => {
      for (const { record, key } of own) {
        await updateInvoice(payments, owner, (invoice, now) => addPayment(invoice, paymentOf(record, key), now));
      }
    });
  }
  return together(payInvoices, () => announceDeposits(payments, arrivals, "confirmed"));
}

/** Takes arrivals out of the inbox, once their invoices and deposits have been told why. */
async function conclude(
  payments: Payments,
  items: Stored<Arrival>[],
  stage: DepositStage,
  work: (owner: InvoiceRef, own: Arrival[]) => Promise<unknown>,
): Promise<void> {
  const arrivals = items.map(({ value }) => value);
  async function tellInvoices(): Promise<void> {
    const owners = new Map<Arrival, InvoiceRef | null | undefined>();
    await inParallel(arrivals, async (arrival) =>
      owners.set(
        arrival,
        await (stage === "reversed" ? assign(payments, arrival, null) : readOwner(payments, arrival)),
      ),
    );
    await forEachInvoice(arrivals, owners, work);
  }
  await together(tellInvoices, () => announceDeposits(payments, arrivals, stage));
  await inParallel(items, (item) => payments.table.remove(item));
}

export const settle = (payments: Payments, items: Stored<Arrival>[]): Promise<void> =>
  conclude(payments, items, "settled", (owner, own) => {
    const keys = own.map(({ key }) => key);
    return updateInvoice(payments, owner, (invoice, now) => finalizePayments(invoice, keys, now));
  });

export const reverse = (payments: Payments, items: Stored<Arrival>[], epoch: number): Promise<void> =>
  conclude(payments, items, "reversed", async (owner, own) => {
    for (const { key } of own) {
      await updateInvoice(payments, owner, (invoice, now) => voidPayment(invoice, key, epoch, now));
    }
    // Its deadline may have come and gone while it was paid.
    const stored = await findInvoice(payments, owner);
    if (stored) await scheduleExpiry(payments, stored.value, stored.value.version);
  });
