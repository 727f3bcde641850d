import {
  type BucketLocationConstraint,
  CreateBucketCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { awsOptions } from "./client-options.ts";
import { ignoreError } from "./ignore-error.ts";

/** `prefix` is empty, or ends in a slash. */
export type BucketLocation = { name: string; prefix: string };

/** The objects under one prefix of an S3 bucket. Keys are relative to it. A missing bucket holds nothing. */
export type Bucket = {
  /** One page of the keys in `folder` that sort after `after`, ascending. */
  list(folder: string, after: string, signal: AbortSignal): Promise<{ keys: string[]; hasMore: boolean }>;
  get(key: string, signal: AbortSignal): Promise<Uint8Array | undefined>;
  /** Creates the bucket if it is missing. */
  put(key: string, body: Uint8Array, signal: AbortSignal): Promise<void>;
  delete(key: string, signal: AbortSignal): Promise<void>;
};

const ifMissing = ignoreError("NoSuchKey", "NoSuchBucket");

export function createBucket({ name: Bucket, prefix }: BucketLocation, region: string): Bucket {
  const client = new S3Client({ ...awsOptions(region), followRegionRedirects: true });

  /** S3 makes a new bucket private and encrypted by default. It refuses us-east-1 as a location constraint. */
  async function create(abortSignal: AbortSignal): Promise<void> {
    const location = region === "us-east-1" ? undefined : { LocationConstraint: region as BucketLocationConstraint };
    await client
      .send(new CreateBucketCommand({ Bucket, CreateBucketConfiguration: location }), { abortSignal })
      .catch(ignoreError("BucketAlreadyOwnedByYou"));
  }

  return {
    async list(folder, after, abortSignal) {
      const Prefix = prefix + folder;
      // S3 may give a page without keys, and more after it.
      for (let ContinuationToken: string | undefined; ; ) {
        const command = new ListObjectsV2Command({ Bucket, Prefix, StartAfter: Prefix + after, ContinuationToken });
        const page = await client.send(command, { abortSignal }).catch(ifMissing);
        const keys = (page?.Contents ?? []).map(({ Key = "" }) => Key.slice(Prefix.length));
        ContinuationToken = page?.NextContinuationToken;
        if (keys.length > 0 || !ContinuationToken) return { keys, hasMore: page?.IsTruncated ?? false };
      }
    },
    async get(key, abortSignal) {
      const command = new GetObjectCommand({ Bucket, Key: prefix + key });
      return (await client.send(command, { abortSignal }).catch(ifMissing))?.Body?.transformToByteArray();
    },
    async put(key, Body, abortSignal) {
      const put = (): Promise<unknown> =>
        client.send(new PutObjectCommand({ Bucket, Key: prefix + key, Body }), { abortSignal });
      if (await put().catch(ifMissing)) return;
      await create(abortSignal);
      await put();
    },
    async delete(key, abortSignal) {
      await client.send(new DeleteObjectCommand({ Bucket, Key: prefix + key }), { abortSignal }).catch(ifMissing);
    },
  };
}
