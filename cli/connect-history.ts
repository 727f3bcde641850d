import { readConfig } from "../config/config.ts";
import { systemClock as clock } from "../lib/async/clock.ts";
import { createClients } from "../lib/aws/clients.ts";
import { publish } from "../lib/aws/sns.ts";
import { openTemporaryQueue, removeLeftovers, requireTopics } from "../lib/aws/temporary-queue.ts";
import { queryChannel } from "../lib/consumer/connection.ts";
import { createHistoryClient, type HistoryClient } from "../lib/consumer/query/history-client.ts";
import { requestTopic, responseTopic, topicArn } from "../lib/protocol/topics.ts";
import { askIndexer, type IndexerRequests } from "./ask-indexer.ts";
import { remark, telemetry } from "./terminal.ts";

export type History = AsyncDisposable & Pick<HistoryClient, "pages"> & IndexerRequests;

type Options = { token?: string[]; replyTo?: string; timeout: number; jobId?: string };

/**
 * Sends historical queries to the indexer, and receives the answers on a temporary queue. With a `jobId`, it first
 * removes the queues that earlier runs of that job have left. `remedy` says how to go on after an incomplete answer.
 */
export async function connectHistory({ token, replyTo, timeout, jobId }: Options, remedy: string): Promise<History> {
  const { broker, prefix } = readConfig(process.env, ["broker", "prefix"]);
  await using opening = new AsyncDisposableStack();
  const account = { ...opening.use(createClients(broker.region)), broker };
  await requireTopics(account, [requestTopic(prefix)]);
  // A refusal of the reply topic comes on the response topic.
  const topics = [responseTopic(prefix), ...(replyTo ? [replyTo] : [])];
  const options = { stem: jobId ? `cei-backfill-${jobId}` : "cei-query", topics, log: telemetry.log };
  if (jobId) await removeLeftovers(account, options);
  const queue = opening.use(await openTemporaryQueue(account, options));
  const requestTopicArn = topicArn(broker, requestTopic(prefix));
  const channel = queryChannel(account, {
    requestTopicArn,
    // A query that names no reply topic is answered on the response topic.
    replyTopic: replyTo ?? "",
    replyQueueUrl: queue.url,
  });
  const client = createHistoryClient({ channel, clock, timeoutMs: timeout * 1000 });
  const open = opening.move();
  return {
    // These are answered on the response topic, whatever `replyTo` is.
    ...askIndexer(
      { ...channel, ask: (body, signal) => publish(account.sns, requestTopicArn, { body }, signal) },
      timeout * 1000,
    ),
    async *pages(query, signal) {
      for await (const page of client.pages(query, signal)) {
        const { fromBlock, toBlock, omitted, undecoded } = page;
        // Without --token, every payment is wanted.
        if (omitted > 0 && !token) {
          throw new Error(`A token has been listed since the start, and an answer leaves out its payments. ${remedy}`);
        }
        // Such a log may be a payment, so an export without it must not pass for complete.
        if (undecoded) {
          remark(
            `Warning: ${undecoded} log(s) in blocks ${fromBlock} to ${toBlock} could not be decoded. \`--type Undecoded\` gives them.`,
          );
        }
        yield page;
      }
    },
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}

export function remarkOmissions(omitted: number): void {
  if (omitted > 0) remark(`${omitted} payment(s) in tokens that --token does not name were left out.`);
}
