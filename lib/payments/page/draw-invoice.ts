import { html } from "hono/html";
import { inParallel } from "../../async/in-parallel.ts";
import { formatAmount, symbolOf } from "../../status/format-values.ts";
import type { Markup } from "../../status/page/format.ts";
import type { ChainState } from "../chain/chain-state.ts";
import { whyNotExpired } from "../chain/expiry.ts";
import type { Payments } from "../index.ts";
import { type Invoice, isAwaitingMoney, type Target } from "../invoices/invoice.ts";
import { type InvoiceView, viewOf } from "../invoices/view.ts";
import { type Event, eventKey } from "../webhooks/events.ts";
import { drawEvent, drawTransfer, invoiceOf, type Transfer } from "./draw-event.ts";
import { amountIn, numberOf, timeOf } from "./format.ts";
import { linkTo, type View } from "./layout.ts";

const ATTEMPTS = 5;

const isOverdue = (invoice: Invoice, now: number): boolean => isAwaitingMoney(invoice) && now / 1000 > invoice.deadline;

/** The amount and the state, beside `name`. */
function drawSummary(invoice: Invoice, name: Markup, now: number): Markup {
  const { amount, received, status } = viewOf(invoice);
  const note = status === "paid" ? ", not finalized yet" : isOverdue(invoice, now) ? ", past its deadline" : "";
  const isWorthTelling = /[1-9]/.test(received) && numberOf(received) !== numberOf(amount);
  return html`<div class="row">
    <div>${name}</div>
    <div><b>${amountIn(amount, invoice.targets)}</b>
      <p class="${status}">${status}${note}</p>
      ${isWorthTelling && html`<small>${numberOf(received)} received</small>`}</div>
  </div>`;
}

export function drawInvoiceRow(invoice: Invoice, now: number): Markup {
  const { id, createdAt } = invoice;
  const name = html`<a href="${linkTo({ q: id })}">${id}</a><small>${timeOf(createdAt)}</small>`;
  return html`<li>${drawSummary(invoice, name, now)}</li>`;
}

const placeOf = ({ chainId, blockNumber, transactionHash, logIndex }: Transfer): string =>
  [chainId, blockNumber, transactionHash, logIndex].join();

function drawPayment({ targets }: Invoice, payment: InvoiceView["payments"][number], isKept: boolean): Markup {
  const target = targets.find(({ chainId, token }) => chainId === payment.chainId && token === payment.token);
  const finality = payment.final ? "finalized" : "not finalized yet";
  const state = isKept ? `${finality}${payment.late ? ", late, and not counted" : ""}` : "no longer counted";
  return html`<li><b>Payment of ${formatAmount(payment.value, target)}</b>
    <span class="${!isKept ? "failed" : payment.final && !payment.late ? "settled" : "wait"}">${state}</span>
    ${drawTransfer(payment)}</li>`;
}

/** A payment that a reorg took away has left the invoice, so it is found in the events that told of it. */
function drawStory(invoice: Invoice, events: Event[]): Markup {
  const { payments } = viewOf(invoice);
  const kept = new Set(payments.map(placeOf));
  const told = events.flatMap((event) => invoiceOf(event)?.payments ?? []);
  const untold = new Map([...told, ...payments].map((payment) => [placeOf(payment), payment]));

  // A block's clock is not ours, so a payment stands before the first event that has it, whatever their times.
  function drawPayments(isDue: (payment: Transfer) => boolean): Markup[] {
    const due = [...untold].filter(([, payment]) => isDue(payment));
    for (const [place] of due) untold.delete(place);
    return due.map(([place, payment]) => drawPayment(invoice, payment, kept.has(place)));
  }
  const steps = events.map((event) => {
    const known = new Set(invoiceOf(event)?.payments.map(placeOf));
    return html`${drawPayments((payment) => known.has(placeOf(payment)))}${drawEvent(event, html``, ATTEMPTS)}`;
  });
  return html`<ol><li><b>Made</b><small>${timeOf(invoice.createdAt)}</small></li>${steps}${drawPayments(() => true)}</ol>`;
}

const drawTarget = (target: Target): Markup => html`<dt>Accepts</dt>
  <dd>${symbolOf(target) || "A token"} on chain ${target.chainId}
    <small>Token <code>${target.token}</code></small><small>To <code>${target.recipient}</code></small></dd>`;

export async function invoiceView({ table, clock }: Payments, invoice: Invoice, chains: ChainState[]): Promise<View> {
  const { id, request, targets, story } = invoice;
  const found = await inParallel(story, ({ id }) => table.get<Event>(eventKey(id)));
  const events = found.flatMap((stored) => stored?.value ?? []);
  const reason = whyNotExpired(invoice, chains);
  const delay = reason
    ? `It has not expired yet: ${reason}.`
    : "Its chains are read past it, so it is about to expire.";
  const content = html`${drawSummary(invoice, html`<h2>Invoice ${id}</h2>`, clock.now())}
    ${isOverdue(invoice, clock.now()) && html`<p class="wait">Its deadline has passed. ${delay}</p>`}
    <h3>Story</h3>${drawStory(invoice, events)}
    <h3>Terms</h3>
    <dl>
      <dt>Deadline</dt><dd>${timeOf(request.expiresAt)}</dd>
      ${request.orderReference && html`<dt>Order</dt><dd><code>${request.orderReference}</code></dd>`}
      ${targets.map(drawTarget)}
    </dl>
    ${request.metadata && html`<h3>Metadata</h3><pre>${JSON.stringify(request.metadata)}</pre>`}`;
  return { title: `Invoice ${id}`, content };
}
