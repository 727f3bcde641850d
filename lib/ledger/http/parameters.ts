import { maxUint256 } from "viem";
import * as z from "zod";
import { describeIssues, typedHex } from "../../consumer/index.ts";
import { describeError, plainText } from "../../errors/describe-error.ts";
import { visibleText } from "../../http/visible-text.ts";
import { parseTime } from "../../status/parse-time.ts";
import { RequestError } from "../request-error.ts";

export const MAX_LIMIT = 1000;

const whole = (min: number, max: number, error: string): z.ZodType<number> =>
  z.preprocess(
    (text) => (/^\d+$/.test(String(text)) ? Number(text) : text),
    z.int(error).min(min, error).max(max, error),
  );

const limit = (usual: number): z.ZodType<number> =>
  whole(1, MAX_LIMIT, `must be a whole number from 1 to ${MAX_LIMIT}`)
    .default(usual)
    .describe("The most rows in a page.");

export const cursor = z
  .string()
  .regex(/^\d{1,15}:\d{1,9}$/, "must be the nextCursor of an earlier page")
  .transform((text) => {
    const [blockNumber = 0, logIndex = 0] = text.split(":").map(Number);
    return { blockNumber, logIndex };
  })
  .optional()
  .describe("The `nextCursor` of the page before.");

/** An order reference and an acquirer's id are often written as a UUID. */
export const typedReference = (...sizes: number[]): z.ZodType<string> =>
  z.preprocess(
    (text) => String(text).replace(/^\s*(\w{8})-(\w{4})-(\w{4})-(\w{4})-(\w{12})\s*$/, "0x$1$2$3$4$5"),
    typedHex(...sizes),
  );

const period = z.string().transform((text, context) => {
  try {
    // In a query, the plus of an offset has become a space.
    const parsed = parseTime(text.replace(/(:\d\d(?:\.\d+)?) +(\d\d:?\d\d)$/, "$1+$2"));
    if (parsed) return parsed;
    context.addIssue("must be a date with its year in full, such as 2026-03, 4 March 2026 or 2026-03-04T15:30+01:00");
  } catch (error) {
    context.addIssue(describeError(error));
  }
  return z.NEVER;
});

const UNITS = "must be decimal digits, in the token's smallest unit: 12.50 of a token with 6 decimals is 12500000";
const units = z
  .string()
  .regex(/^\d{1,78}$/, UNITS)
  .transform((text) => BigInt(text))
  .refine((value) => value <= maxUint256, "must be below 2^256");

export const question = z.strictObject({
  finality: z
    .preprocess((text) => String(text).toLowerCase(), z.enum(["finalized", "latest"], "must be finalized or latest"))
    .default("finalized")
    .describe(
      "`finalized` answers only from blocks that cannot be reorganised; `latest` from all that the ledger has.",
    ),
  block: whole(0, Number.MAX_SAFE_INTEGER, "must be a block number, in decimal digits")
    .optional()
    .describe("Answers as of the end of this block."),
});

const wallet = question.extend({ address: typedHex(20).describe("In any letter case.") });
const history = wallet.extend({
  token: typedHex(20, 32).optional().describe("One token's address or domain separator."),
});
const lookup = question.extend({ limit: limit(MAX_LIMIT), cursor });

/** What each route takes, from its path and its query. */
export const parameters = {
  none: z.strictObject({}),
  wallet,
  history,
  historyPage: history.extend({ limit: limit(50), cursor }),
  statement: history.extend({
    from: period.optional().describe("The first year, month, day or time, in UTC unless it has an offset."),
    to: period.optional().describe("The last one, which is included whole."),
  }),
  received: wallet.extend({ limit: limit(50), cursor }),
  order: lookup.extend({
    orderReference: typedReference(16, 32).describe("All 32 bytes, or the 16 before the acquirer's id."),
  }),
  transaction: lookup.extend({ hash: typedHex(32) }),
  quote: z.strictObject({
    token: typedHex(20),
    amount: units.describe("What is to reach the recipient, in the token's smallest unit."),
    acquirerId: typedReference(16).optional().describe("None by default."),
  }),
};

/** A misspelt or repeated parameter is refused, since ignoring it would answer another question. */
export function readParameters<Schema extends z.ZodObject>(
  schema: Schema,
  path: Record<string, string>,
  url: string,
): z.output<Schema> {
  const names = Object.keys(schema.shape).filter((name) => !(name in path));
  const given = Object.fromEntries(Object.entries(path).map(([name, value]) => [name, visibleText(value)]));
  for (const [name, value] of new URL(url).searchParams) {
    if (!names.includes(name)) {
      const known = names.join(", ") || "none";
      throw new RequestError(`"${plainText(name, 40)}" is not a parameter of this route, which takes ${known}`);
    }
    if (name in given) throw new RequestError(`${name} is given more than once`);
    if (visibleText(value)) given[name] = visibleText(value);
  }
  const parsed = schema.safeParse(given, { error: ({ input }) => (input === undefined ? "is required" : undefined) });
  if (!parsed.success) throw new RequestError(describeIssues(parsed.error));
  return parsed.data;
}
