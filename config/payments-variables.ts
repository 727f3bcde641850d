import * as z from "zod";
import type { Endpoint } from "../lib/payments/webhooks/send-webhook.ts";
import { type Environment, readVariables } from "./read-variables.ts";
import { list, variables, whole } from "./variables.ts";

// No message repeats a value, since the token, the secrets and the URL are all secret.

export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

const webhookUrl = z
  .string()
  .refine((text) => {
    const url = URL.parse(text);
    return url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url));
  }, "must be an https: URL, or an http: one on loopback")
  .refine((text) => !URL.parse(text)?.username && !URL.parse(text)?.password, "must have no user or password")
  .regex(/^\S+$/, "must be one URL, without spaces");

const SECRET = "must be whsec_ and the Base64 of 24 to 64 bytes, as from: echo whsec_$(openssl rand -base64 32)";

/** The prefix may be left out, as the Standard Webhooks libraries allow. */
const webhookKey = z
  .string()
  .regex(/^(whsec_)?[A-Za-z0-9+/]+={0,2}$/, SECRET)
  .transform((secret) => Buffer.from(secret.replace("whsec_", ""), "base64"))
  .refine(({ length }) => length >= 24 && length <= 64, SECRET);

const { CEI_MQ_BROKERS, CEI_LOG_LEVEL, CEI_HTTP_HOST, CEI_HTTP_PORT } = variables;

/** Every variable that the payments service reads. docs/payments.md describes them. */
export const paymentsVariables = {
  CEI_MQ_BROKERS,
  CEI_LOG_LEVEL,
  CEI_HTTP_HOST,
  CEI_HTTP_PORT,
  CEI_TOPIC_PREFIX: list(variables.CEI_TOPIC_PREFIX),
  CEI_PAYMENTS_DSN: variables.CEI_CURSOR_STORE_DSN,
  CEI_PAYMENTS_TOKEN: z
    .string()
    .regex(/^[\w.~+/-]+=*$/, "must be letters, digits and . _ ~ + / -, as from: openssl rand -hex 24"),
  CEI_PAYMENTS_FINALITY_DEPTH: whole(0).optional(),
  CEI_WEBHOOK_URL: webhookUrl.optional(),
  CEI_WEBHOOK_SECRET: list(webhookKey).optional(),
};

export type PaymentsConfig = z.output<z.ZodObject<typeof paymentsVariables>>;

export const readPaymentsConfig = (environment: Environment): PaymentsConfig =>
  readVariables(paymentsVariables, environment, () =>
    environment.CEI_WEBHOOK_URL?.trim() && !environment.CEI_WEBHOOK_SECRET?.trim()
      ? [`CEI_WEBHOOK_SECRET is required with CEI_WEBHOOK_URL. It ${SECRET}`]
      : [],
  );

export const endpointOf = ({ CEI_WEBHOOK_URL: url, CEI_WEBHOOK_SECRET: keys }: PaymentsConfig): Endpoint | undefined =>
  url && keys ? { url, keys } : undefined;
