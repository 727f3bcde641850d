import { brokerArn } from "../protocol/topics.ts";
import type { Aws } from "./aws.ts";
import type { Sandbox } from "./test-kit.ts";

export const PREFIX = "sandbox.local";
export const TABLE = "cursors";
export const BUCKET = "archive";

/** The indexer's variables that do not depend on the chain. */
export const awsVariables = ({ env, broker }: Aws, prefix: string): Sandbox["env"] => ({
  ...env,
  CEI_TOPIC_PREFIX: prefix,
  CEI_MQ_BROKERS: brokerArn(broker),
  CEI_CURSOR_STORE_DSN: `dynamodb://${TABLE}`,
  CEI_HTTP_PORT: "0",
});

/** What the sandbox's own indexer has besides. An emulator may hold an earlier chain's blocks, under another prefix. */
export const indexerVariables = (prefix: string): Record<string, string> => ({
  CEI_ARCHIVE: `s3://${BUCKET}/${prefix}`,
  CEI_ON_REORG: "retract",
  CEI_BATCH_FLUSH_INTERVAL_MS: "0",
});

/**
 * Adds an empty value, which counts as unset, for each of this process's other AWS and indexer variables. Laid over
 * `process.env`, the result leaves no profile, session token, endpoint or `CEI_DEPLOYMENT` to lead to a real account.
 */
export function maskingOwn(env: Sandbox["env"]): Sandbox["env"] {
  const own = Object.keys(process.env).filter((name) => /^(AWS|CEI)_/.test(name));
  return { ...Object.fromEntries(own.map((name) => [name, ""])), ...env };
}
