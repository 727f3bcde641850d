import * as z from "zod";
import { replyTopic } from "../lib/consumer/names.ts";
import { plainText } from "../lib/errors/describe-error.ts";
import type { DatabaseOptions } from "../lib/ledger/database/database.ts";
import type { ServeOptions } from "../lib/ledger/serve-ledger.ts";
import { typedHex } from "../lib/protocol/fields.ts";
import { brokerArn, requestTopic, topicArn } from "../lib/protocol/topics.ts";
import { type Environment, readVariables } from "./read-variables.ts";
import { oneOf, seconds, variables, whole } from "./variables.ts";

const WEEK = 7 * 86_400;
/** Linux allows a variable 128 KiB. */
const MAX_WALLETS = 3000;

/** No message repeats the value, which may hold a password. */
const database = z.string().transform((text, context): DatabaseOptions["dsn"] => {
  const [, folder] = /^pglite:(.+)$/i.exec(text) ?? [];
  if (folder) return { folder };
  if (/^postgres(ql)?:\/\//i.test(text) && URL.canParse(text)) return { url: text };
  context.addIssue("must be pglite:FOLDER, or postgres://USER:PASSWORD@HOST/DATABASE with the password URL-encoded");
  return z.NEVER;
});

const queues = z
  .string()
  .regex(
    /^https?:[^\s,]+\s*,\s*https?:[^\s,]+$/,
    "must be the URLs of the queue and the reply queue, with a comma between",
  )
  .transform((text) => {
    const [queueUrl = "", replyQueueUrl = ""] = text.split(/\s*,\s*/);
    return { queueUrl, replyQueueUrl };
  });

const wallets = z.string().transform((text, context) => {
  const entries = text.split(/[\s,;"'[\]\p{Cf}]+/u).filter(Boolean);
  const wrong = entries.find((entry) => !typedHex(20).safeParse(entry).success);
  if (wrong) context.addIssue(`has "${plainText(wrong, 60)}", but a wallet is 0x and 40 hex digits`);
  const list = [...new Set(entries.map((entry) => entry.toLowerCase()))].sort();
  if (list.length === 0 || list.length > MAX_WALLETS) context.addIssue(`must name from 1 to ${MAX_WALLETS} wallets`);
  if (list.some((entry) => /^0x0+$/.test(entry))) context.addIssue("has the zero address, which is no wallet");
  return list;
});

const CEI_CHAIN_ID = z
  .string()
  .refine((text) => !/^sui\b/i.test(text), "names Sui, and the ledger reads only EVM chains")
  .pipe(whole(1));

const { CEI_TOPIC_PREFIX, CEI_LOG_LEVEL, CEI_RPC_HTTP_URL, CEI_MQ_BROKERS, CEI_EVENT_BUS } = variables;
const { CEI_HTTP_HOST, CEI_HTTP_PORT, CEI_POLL_INTERVAL_SECONDS } = variables;

/** Every variable that the ledger reads. docs/ledger.md describes them. */
export const ledgerVariables = {
  CEI_CHAIN_ID,
  CEI_TOPIC_PREFIX,
  CEI_LOG_LEVEL,
  CEI_RPC_HTTP_URL,
  CEI_MQ_BROKERS,
  CEI_EVENT_BUS,
  CEI_HTTP_HOST,
  CEI_HTTP_PORT,
  CEI_POLL_INTERVAL_SECONDS,
  CEI_LEDGER_DSN: database.prefault("pglite:.cei-ledger"),
  CEI_LEDGER_NAME: z
    .string()
    .regex(/^[A-Za-z0-9-]{1,64}$/, "must be up to 64 letters, digits and hyphens")
    .default("ledger"),
  CEI_LEDGER_QUEUE_URLS: queues.optional(),
  CEI_LEDGER_WALLETS: wallets.optional(),
  CEI_LEDGER_DRY_RUN: oneOf("on", "off").default("off"),
  CEI_LEDGER_FROM_BLOCK: whole(0).optional(),
  CEI_LEDGER_FINALITY_DEPTH: whole(0).optional(),
  CEI_LEDGER_TOKEN: z
    .string()
    .regex(/^[\w.~+/-]+=*$/, "must be letters, digits and . _ ~ + / -, as a bearer token is")
    .optional(),
  CEI_LEDGER_RECONCILE_SECONDS: seconds(0, WEEK).default(3600),
  CEI_LEDGER_RECONCILE_SAMPLE: whole(1).default(100),
};

export type LedgerConfig = z.output<z.ZodObject<typeof ledgerVariables>>;

export const readLedgerConfig = (environment: Environment): LedgerConfig => readVariables(ledgerVariables, environment);

export function serveOptionsOf(config: LedgerConfig): ServeOptions {
  const {
    CEI_MQ_BROKERS: broker,
    CEI_TOPIC_PREFIX: prefix,
    CEI_LEDGER_NAME: name,
    CEI_LEDGER_QUEUE_URLS: urls,
  } = config;
  return {
    subscription: urls
      ? { ...urls, requestTopicArn: topicArn(broker, requestTopic(prefix)), replyTopic: replyTopic(prefix, name) }
      : { broker: brokerArn(broker), prefix, name },
    fromBlock: config.CEI_LEDGER_FROM_BLOCK,
    wallets: config.CEI_LEDGER_WALLETS,
    allowsDryRun: config.CEI_LEDGER_DRY_RUN === "on",
    httpHost: config.CEI_HTTP_HOST,
    httpPort: config.CEI_HTTP_PORT,
    token: config.CEI_LEDGER_TOKEN,
    reconciliation: {
      everyMs: config.CEI_LEDGER_RECONCILE_SECONDS * 1000,
      wallets: config.CEI_LEDGER_RECONCILE_SAMPLE,
    },
  };
}
