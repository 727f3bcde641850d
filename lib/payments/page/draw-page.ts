import { html } from "hono/html";
import * as z from "zod";
import { plainText } from "../../errors/describe-error.ts";
import type { Markup } from "../../status/page/format.ts";
import type { ChainState } from "../chain/chain-state.ts";
import { readChains } from "../chain/chain-store.ts";
import { describeProgress, warningsOf } from "../check-health.ts";
import { readFields } from "../http/read-request.ts";
import { cursorSchema, statusSchema } from "../http/routes.ts";
import type { Payments } from "../index.ts";
import { STATUSES } from "../invoices/invoice.ts";
import { findOpened } from "../invoices/invoice-store.ts";
import { idSchema } from "../invoices/request.ts";
import { listEvents, listInvoices, type Page } from "../lists.ts";
import { type Event, eventKey } from "../webhooks/events.ts";
import { drawEvent, drawSubject, eventView } from "./draw-event.ts";
import { drawInvoiceRow, invoiceView } from "./draw-invoice.ts";
import { drawControls, drawTab, layout, linkTo, type View } from "./layout.ts";

const LIMIT = 25;

/** Other parameters are ignored, since mail and chat programs add their own to a link. */
const querySchema = z.object({
  q: z.string().optional(),
  view: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["invoices", "events"], "must be invoices or events"))
    .optional(),
  status: statusSchema.optional(),
  cursor: cursorSchema.optional(),
  before: cursorSchema.optional(),
});

type Query = z.output<typeof querySchema>;

function drawList<Item>(page: Page<Item>, query: Query, drawItem: (item: Item) => Markup, none: string): Markup {
  const { items, previousCursor: before, nextCursor: cursor } = page;
  const { view, status } = query;
  if (!before && !cursor && items.length === 0) return html`<p>${none}</p>`;
  return html`<ol>${items.map(drawItem)}</ol>
    <nav aria-label="Pages">
      ${before && html`<a href="${linkTo({ view, status, before })}">Newer</a>`}
      ${cursor && html`<a href="${linkTo({ view, status, cursor })}">Older</a>`}
    </nav>`;
}

const titleOf = (name: string, { previousCursor }: Page<unknown>): string => (previousCursor ? `${name}, older` : name);

async function invoicesView(payments: Payments, query: Query): Promise<View> {
  const { status } = query;
  const page = await listInvoices(payments, { ...query, limit: LIMIT }, status);
  const tabs = [undefined, ...STATUSES].map((name) =>
    drawTab(name ?? "all", linkTo({ status: name }), name === status),
  );
  const none = status ? `No invoice is ${status}.` : "There are no invoices yet. POST /invoices makes one.";
  const list = drawList(page, query, (invoice) => drawInvoiceRow(invoice, payments.clock.now()), none);
  const title = titleOf(status ? `Invoices that are ${status}` : "Invoices", page);
  return { title, tab: "invoices", content: html`<nav aria-label="Status">${tabs}</nav>${list}` };
}

async function eventsView(payments: Payments, query: Query, chains: ChainState[]): Promise<View> {
  const page = await listEvents(payments, { ...query, limit: LIMIT }, true);
  const none = "There are no events yet. A payment, a deposit or an expiry makes one.";
  const content = drawList(page, query, (event) => drawEvent(event, drawSubject(event, chains), 1), none);
  return { title: titleOf("Events", page), tab: "events", content };
}

async function findView(payments: Payments, id: string, chains: ChainState[]): Promise<View | undefined> {
  if (!idSchema.safeParse(id).success) return undefined;
  const invoice = await findOpened(payments, id);
  if (invoice) return invoiceView(payments, invoice, chains);
  const event = await payments.table.get<Event>(eventKey(id));
  return event && eventView(event.value, chains);
}

const notFoundView = (id: string): View => ({
  title: `Not found: ${id}`,
  content: html`<p>No invoice or event has the id <b>${id}</b>.</p>
    <small>An id must be whole, and its letter case matters.</small>`,
});

export async function drawPage(payments: Payments, given: object): Promise<{ page: Markup; status: 200 | 404 }> {
  const query = readFields(querySchema, given);
  const { q } = query;
  // The chains are read first, so that the page never claims a later block than its invoices have seen.
  const chains = await readChains(payments);
  const states = chains.flatMap(({ state }) => state ?? []);
  const listView = query.view === "events" ? eventsView : invoicesView;
  const view = await (q ? findView(payments, q, states) : listView(payments, query, states));
  const page = layout(view ?? notFoundView(plainText(q ?? "", 128)), {
    controls: drawControls(q, view?.tab),
    warnings: warningsOf(chains, payments.clock.now()),
    chains: states.map((state) => `Chain ${state.chainId} ${describeProgress(state)}.`),
  });
  return { page, status: view ? 200 : 404 };
}
