import * as z from "zod";
import { type ChainId, isSui } from "../lib/protocol/chain.ts";
import { splitOutsideTypes } from "../lib/protocol/move-type.ts";
import { LOGICAL_NAME, MAX_PREFIX_LENGTH, parseBroker } from "../lib/protocol/topics.ts";
import { type Depth, defaultDepth } from "../lib/sources/evm/rules.ts";
import { MAX_TOKENS } from "../lib/watch/token-list.ts";
import { chainIdSchema } from "./chain-id.ts";
import { documentUrl } from "./document-url.ts";
import { tokenAddresses } from "./token-addresses.ts";

const MAX_PROVIDERS = 16;
const DAY = 86_400;

const ranged = (pattern: RegExp, kind: string, min: number, max: number): z.ZodType<number, string> => {
  const error = `must be ${kind} from ${min} to ${max}`;
  return z.string().regex(pattern, error).transform(Number).pipe(z.number(error).min(min, error).max(max, error));
};
export const whole = (min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number, string> =>
  ranged(/^\d+$/, "a whole number in decimal digits", min, max);
export const seconds = (min: number, max = DAY): z.ZodType<number, string> =>
  ranged(/^\d*\.?\d+$/, "a number of seconds", min, max);

export const oneOf = <const T extends string>(...words: T[]): z.ZodType<T, string> =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(words, `must be one of ${words.join(", ")}`));

/** The message never repeats the value, which may hold a key. */
const rpcUrl = (...schemes: string[]): z.ZodString =>
  z
    .string()
    .refine(
      (text) => schemes.includes(URL.parse(text)?.protocol ?? ""),
      `must be a URL that starts with ${schemes.join(" or ")}`,
    )
    // A URL parser drops line breaks and encodes spaces, so two URLs, or one and a comment, would pass for one.
    .regex(/^\S+$/, "has a space or a line break inside a URL: only a comma separates two");

export const list = <T>(item: z.ZodType<T, string>): z.ZodType<T[], string> =>
  z
    .string()
    .transform((text) => [...new Set(text.split(",").map((entry) => entry.trim()))].filter(Boolean))
    .pipe(z.array(item).min(1, "must name at least one"));

const broker = z.string().transform((text, context) => {
  const parsed = parseBroker(text);
  if (!parsed) context.addIssue("must be arn:aws:sns:REGION:ACCOUNT, with an account of 12 digits");
  return parsed ?? z.NEVER;
});

const table = z
  .string()
  .regex(
    /^dynamodb:\/\/[\w.-]{3,255}\/?$/i,
    "must be dynamodb://TABLE, with 3 to 255 letters, digits, dots, hyphens or underscores",
  )
  .transform((dsn) => dsn.split("/")[2] ?? "");

const archive = z
  .string()
  .regex(
    /^[sS]3:\/\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](\/[\w.=/-]{0,256})?$/,
    "must be s3://BUCKET or s3://BUCKET/PREFIX, with a bucket's name in lower case, and a prefix of at most 256 letters, digits and . = / _ -",
  )
  .transform((url) => {
    const [name = "", ...folders] = url.slice("s3://".length).split("/").filter(Boolean);
    return { name, prefix: folders.map((folder) => `${folder}/`).join("") };
  });

const tokens = z
  .string()
  .transform((text) => splitOutsideTypes(text, /[\s,;]/).filter(Boolean))
  .pipe(z.array(z.string()).min(1, "must name at least one").max(MAX_TOKENS, `must name at most ${MAX_TOKENS} tokens`));

const depth = z.union(
  [whole(0, 1_000_000), oneOf("safe", "finalized")],
  "must be a number of blocks, safe or finalized",
);

const httpUrls = list(rpcUrl("https:", "http:")).refine(
  (urls) => urls.length <= MAX_PROVIDERS,
  `must name at most ${MAX_PROVIDERS} providers`,
);

const prefix = z
  .string()
  .regex(LOGICAL_NAME, "must be words of letters, digits, hyphens and underscores, joined by dots")
  .max(MAX_PREFIX_LENGTH, `must be at most ${MAX_PREFIX_LENGTH} characters`);

const topicPatterns = list(z.string().regex(/^[\w.*-]{1,250}$/, "must be topic names, with * for any text"));

const eventBus = z
  .string()
  .regex(
    /^(arn:[\w:-]{1,100}:event-bus\/)?[\w./-]{1,256}$/,
    "must be the name or ARN of an event bus, whose name has at most 256 characters",
  );

/** `convert` turns the documented value into the one that the code uses. It also sees the settings read before it. */
const setting = <Name extends string, Schema extends z.ZodType, Value = z.output<Schema>>(
  name: Name,
  schema: Schema,
  convert = (value: z.output<Schema>, _earlier: { chainId: ChainId; prefix: string; depth: Depth }) => value as Value,
) => ({ name, schema, convert });

/** The specification's 500, unless confirmation takes so long that a little more goes unnoticed. Each read costs writes and messages. */
export const defaultFlushMs = (depth: Depth): number => (typeof depth === "number" && depth >= 100 ? 2000 : 500);

const toMs = (seconds: number): number => seconds * 1000;
const isOn = (word: string): boolean => word === "on";

/** Each field of `Config`, with the variable that sets it. docs/configuration.md describes them. */
export const settings = {
  chainId: setting("CEI_CHAIN_ID", chainIdSchema),
  wsUrl: setting("CEI_RPC_WS_URL", rpcUrl("wss:", "ws:").optional()),
  httpUrls: setting("CEI_RPC_HTTP_URL", httpUrls),
  basicDataUrl: setting("CEI_BASIC_DATA_SERVICE_URL", documentUrl.optional()),
  tokens: setting(
    "CEI_TOKENS",
    tokens.optional(),
    (given, { chainId }) => given && tokenAddresses(given, chainId).addresses,
  ),
  contractsUrl: setting("CEI_CONTRACTS_URL", documentUrl.optional()),
  startBlock: setting(
    "CEI_START_BLOCK",
    z.union([whole(0), oneOf("latest")], "must be a whole number in decimal digits, or latest"),
  ),
  depth: setting("CEI_CONFIRMATION_DEPTH", depth.optional(), (given, { chainId }) =>
    isSui(chainId) ? "finalized" : (given ?? defaultDepth(chainId)),
  ),
  pollMs: setting("CEI_POLL_INTERVAL_SECONDS", seconds(0.01).default(5), toMs),
  maxBlocksPerCall: setting("CEI_MAX_BLOCKS_PER_CALL", whole(1).default(500)),
  wsRetryMs: setting("CEI_WS_RETRY_INTERVAL_SECONDS", seconds(0.01).default(30), toMs),
  tokenRefreshMs: setting("CEI_TOKEN_REFRESH_INTERVAL_SECONDS", seconds(0.01, 7 * DAY).default(300), toMs),
  prefix: setting("CEI_TOPIC_PREFIX", prefix),
  broker: setting("CEI_MQ_BROKERS", broker),
  maxBatchSize: setting("CEI_MAX_BATCH_SIZE", whole(1).optional(), (given) => given ?? 100),
  catchUpBatchSize: setting("CEI_MAX_BATCH_SIZE", whole(1).optional(), (given) => given ?? Infinity),
  flushMs: setting(
    "CEI_BATCH_FLUSH_INTERVAL_MS",
    whole(0).optional(),
    (given, { depth }) => given ?? defaultFlushMs(depth),
  ),
  table: setting("CEI_CURSOR_STORE_DSN", table),
  archive: setting("CEI_ARCHIVE", archive.optional()),
  maxQueryBlocks: setting("CEI_HISTORICAL_QUERY_MAX_BLOCKS", whole(1).default(10_000)),
  logLevel: setting("CEI_LOG_LEVEL", oneOf("debug", "info", "warn", "error").default("info")),
  servesQueries: setting("CEI_HISTORICAL_QUERIES", oneOf("on", "off").default("on"), isOn),
  replyTopics: setting(
    "CEI_REPLY_TOPICS",
    topicPatterns.optional(),
    (given, { prefix }) => given ?? [`${prefix}.reply.*`],
  ),
  verify: setting("CEI_VERIFY", oneOf("standard", "receipts").default("receipts")),
  quorum: setting("CEI_RPC_QUORUM", whole(1, MAX_PROVIDERS).default(1)),
  onReorg: setting("CEI_ON_REORG", oneOf("halt", "retract").default("halt")),
  eventBus: setting("CEI_EVENT_BUS", eventBus.optional()),
  cloudWatchMetrics: setting("CEI_CLOUDWATCH_METRICS", oneOf("on", "off").default("off"), isOn),
  httpHost: setting("CEI_HTTP_HOST", z.string().default("127.0.0.1")),
  httpPort: setting("CEI_HTTP_PORT", whole(0, 65_535).default(8080)),
  leaseMs: setting("CEI_LEASE_SECONDS", seconds(0.5, 3600).default(30), toMs),
  shutdownMs: setting("CEI_SHUTDOWN_TIMEOUT_SECONDS", seconds(0, 3600).default(25), toMs),
};

/** The same schemas, by the variable's name. */
export const variables = Object.fromEntries(Object.values(settings).map(({ name, schema }) => [name, schema])) as {
  [Setting in (typeof settings)[keyof typeof settings] as Setting["name"]]: Setting["schema"];
};
