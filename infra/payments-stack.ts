import { type App, Stack } from "aws-cdk-lib";
import * as z from "zod";
import { typedNatural } from "../lib/protocol/fields.ts";
import type { IndexerBase } from "./indexer-base.ts";
import { Payments } from "./payments-construct.ts";
import { isKnown, refuse } from "./refuse.ts";

const text = z.string().trim().optional();
const number = typedNatural.optional();

const settings = z.strictObject(
  {
    chains: z.array(z.string().trim()).min(1, "is empty: leave it out for all chains").optional(),
    webhookUrl: text,
    webhookUrlSecret: text,
    webhookSecret: text,
    tokenSecret: text,
    name: text,
    finalityDepth: number,
    memoryMiB: number,
    webhookConcurrency: number,
    apiConcurrency: number,
  },
  { error: ({ code }) => (code === "invalid_type" ? 'must be an object, such as { "webhookUrl": URL }' : undefined) },
);

/** The stack for the `payments` of cdk.json, if it has any. It goes to the account and region of its first chain. */
export function addPaymentsStack(app: App, chains: ReadonlyMap<string, IndexerBase>): Stack | undefined {
  const context: unknown = app.node.tryGetContext("payments");
  if (context === undefined) return undefined;
  const { data = {}, error } = settings.safeParse(context);
  const { chains: names = [...chains.keys()], ...props } = data;
  refuse("cdk.json", [
    ...(error?.issues.map(({ path, message }) => `${["payments", ...path].join(".")}: ${message}`) ?? []),
    ...names.map((name) => !chains.has(name) && `payments.chains: ${name} is none of ${[...chains.keys()].join(", ")}`),
    chains.has("payments") && "chains.payments: the payments service has that name, so choose another",
  ]);
  const indexers = names.flatMap((name) => chains.get(name) ?? []);
  const [account, region] = [indexers[0]?.broker.account, indexers[0]?.broker.region].map((value) =>
    isKnown(value) ? value : undefined,
  );
  const description = "Invoices, watched wallets and webhooks of Chain Event Indexer";
  const stack = new Stack(app, "cei-payments", { env: { account, region }, description });
  new Payments(stack, "Payments", { ...props, indexers });
  return stack;
}
