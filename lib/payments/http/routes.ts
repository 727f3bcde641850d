import * as z from "zod";
import type { Payments } from "../index.ts";
import { createInvoice } from "../invoices/create-invoice.ts";
import { STATUSES } from "../invoices/invoice.ts";
import { findOpened } from "../invoices/invoice-store.ts";
import { addressSchema, idSchema, invoiceRequestSchema } from "../invoices/request.ts";
import { invoiceSchema, viewOf } from "../invoices/view.ts";
import { listEvents, listInvoices } from "../lists.ts";
import { RequestError } from "../request-error.ts";
import type { Change } from "../store/change-log.ts";
import { watchWallets } from "../wallets.ts";
import { eventSchema, resendEvent, viewEvent } from "../webhooks/events.ts";

export type Api = Payments & { append(change: Change): Promise<number> };

/** `takes` has the parameters of the path and the query, and `body` the JSON that a POST sends. */
export type Route<Takes extends z.ZodObject = z.ZodObject, Body extends z.ZodType = z.ZodType> = {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  summary: string;
  takes: Takes;
  body?: Body;
  maxBodyBytes?: number;
  gives: z.ZodType;
  /** The meaning of each status that is particular to the route. */
  statuses: Record<number, string>;
  run(api: Api, takes: z.output<Takes>, body: z.output<Body>): Promise<{ status?: 201 | 202; json: object }>;
};

const route = <Takes extends z.ZodObject, Body extends z.ZodType>(definition: Route<Takes, Body>): Route => definition;

const MAX_ADDRESSES = 50_000;
const LIMIT = "must be a whole number from 1 to 100";

export const cursorSchema = z
  .string()
  .max(400)
  .refine((cursor) => /^\d{16}#/.test(Buffer.from(cursor, "base64url").toString()), "must be a page's nextCursor");

const paging = z.object({
  cursor: cursorSchema.optional().describe("The `nextCursor` of the page before."),
  limit: z.coerce.number(LIMIT).int(LIMIT).min(1, LIMIT).max(100, LIMIT).default(50),
});

export const statusSchema = z
  .string()
  .toLowerCase()
  .pipe(z.enum(STATUSES, `must be one of ${STATUSES.join(", ")}`));

const nextCursor = z.string().nullable().describe("Null on the last page.");
const wallet = z.object({ address: addressSchema });
const watching = z.object({ address: z.string(), watched: z.boolean() });
const NOT_READY = { 503: "No checkpoint of a chain has come yet." };
const TOO_MANY = { 409: "The limit of watched wallets is reached." };

export const ROUTES: Record<string, Route> = {
  createInvoice: route({
    method: "POST",
    path: "/invoices",
    summary: "Make an invoice",
    takes: z.object({}),
    body: invoiceRequestSchema,
    maxBodyBytes: 64 * 1024,
    gives: invoiceSchema,
    statuses: {
      201: "It is made.",
      200: "The same id and body made it before.",
      409: "The id has another body, or an unfinished invoice could claim the same payments.",
      ...NOT_READY,
    },
    async run(api, _, request) {
      const { invoice, isNew } = await createInvoice(api, api.append, request);
      return { ...(isNew && { status: 201 }), json: viewOf(invoice) };
    },
  }),
  getInvoice: route({
    method: "GET",
    path: "/invoices/{id}",
    summary: "One invoice",
    takes: z.object({ id: idSchema }),
    gives: invoiceSchema,
    statuses: { 200: "The invoice.", 404: "There is no such invoice." },
    async run(api, { id }) {
      const invoice = await findOpened(api, id);
      if (!invoice) throw new RequestError(404, "id", "there is no such invoice");
      return { json: viewOf(invoice) };
    },
  }),
  listInvoices: route({
    method: "GET",
    path: "/invoices",
    summary: "The invoices, newest first",
    takes: paging.extend({ status: statusSchema.optional() }),
    gives: z.object({ invoices: z.array(invoiceSchema), nextCursor }),
    statuses: { 200: "One page." },
    async run(api, { status, ...paging }) {
      const { items, nextCursor } = await listInvoices(api, paging, status);
      return { json: { invoices: items.map(viewOf), nextCursor } };
    },
  }),
  watchWallet: route({
    method: "PUT",
    path: "/wallets/{address}",
    summary: "Watch deposits to an address, on every chain",
    takes: wallet,
    gives: watching,
    statuses: { 200: "It counts for every block that is not read yet.", ...TOO_MANY, ...NOT_READY },
    async run(api, { address }) {
      await watchWallets(api, api.append, [address]);
      return { json: { address, watched: true } };
    },
  }),
  unwatchWallet: route({
    method: "DELETE",
    path: "/wallets/{address}",
    summary: "Stop watching an address",
    takes: wallet,
    gives: watching,
    statuses: { 200: "Deposits that were confirmed still settle or are reversed." },
    async run(api, { address }) {
      await api.append({ unwatch: address });
      return { json: { address, watched: false } };
    },
  }),
  watchWallets: route({
    method: "POST",
    path: "/wallets",
    summary: "Watch many addresses",
    takes: z.object({}),
    body: z.strictObject({
      addresses: z.array(addressSchema).max(MAX_ADDRESSES, `must have at most ${MAX_ADDRESSES} entries`),
    }),
    maxBodyBytes: 4 * 2 ** 20,
    gives: z.object({ watched: z.int().describe("How many different addresses the request had.") }),
    statuses: { 200: "They count for every block that is not read yet.", ...TOO_MANY, ...NOT_READY },
    async run(api, _, body) {
      const addresses = [...new Set(body.addresses)];
      await watchWallets(api, api.append, addresses);
      return { json: { watched: addresses.length } };
    },
  }),
  listEvents: route({
    method: "GET",
    path: "/events",
    summary: "Every event with its deliveries, oldest first",
    takes: paging,
    gives: z.object({ events: z.array(eventSchema), nextCursor }),
    statuses: { 200: "One page." },
    async run(api, paging) {
      const { items, nextCursor } = await listEvents(api, paging);
      return { json: { events: items.map(viewEvent), nextCursor } };
    },
  }),
  resendEvent: route({
    method: "POST",
    path: "/events/{id}/resend",
    summary: "Send an event again, with the same id and body",
    takes: z.object({ id: idSchema }),
    gives: eventSchema,
    statuses: { 202: "It is queued.", 404: "There is no such event.", 409: "There is no webhook URL." },
    async run(api, { id }) {
      if (!api.enqueue) throw new RequestError(409, undefined, "CEI_WEBHOOK_URL is not set");
      const event = await resendEvent(api, id);
      if (!event) throw new RequestError(404, "id", "there is no such event");
      return { status: 202, json: viewEvent(event) };
    },
  }),
};
