import { RemovalPolicy } from "aws-cdk-lib";
import {
  type Attribute,
  AttributeType,
  BillingMode,
  type ITable,
  ProjectionType,
  Table,
  type TableProps,
} from "aws-cdk-lib/aws-dynamodb";
import { Grant, type IRole } from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";

/** A table that outlives its stack. Its key is the string `id`, unless `props` gives another. */
export const retainedTable = (scope: Construct, props?: Partial<TableProps>): Table =>
  new Table(scope, "Table", {
    partitionKey: { name: "id", type: AttributeType.STRING },
    billingMode: BillingMode.PAY_PER_REQUEST,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
    ...props,
  });

type Keys = readonly [partition: string, sort: string];

const keysOf = ([partition, sort]: Keys): { partitionKey: Attribute; sortKey: Attribute } => ({
  partitionKey: { name: partition, type: AttributeType.STRING },
  sortKey: { name: sort, type: AttributeType.STRING },
});

/** Such a table with two string keys, and one index that holds only keys. */
export function indexedTable(scope: Construct, layout: { key: Keys; index: string; indexKey: Keys }): Table {
  const table = retainedTable(scope, keysOf(layout.key));
  const projectionType = ProjectionType.KEYS_ONLY;
  table.addGlobalSecondaryIndex({ indexName: layout.index, ...keysOf(layout.indexKey), projectionType });
  return table;
}

/** Allows `actions` on one item only, since a table may serve several indexers. */
export function grantItem(table: ITable, grantee: IRole, actions: string[], id: string): void {
  const conditions = { "ForAllValues:StringEquals": { "dynamodb:LeadingKeys": [id] } };
  Grant.addToPrincipal({ grantee, actions, resourceArns: [table.tableArn], conditions });
  table.encryptionKey?.grantDecrypt(grantee);
}
