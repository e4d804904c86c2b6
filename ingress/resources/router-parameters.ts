import * as z from 'zod'
import { envelope } from './common.ts'

const patch = z.looseObject({})
const patterns = z.array(z.string().min(1).max(317)).max(256)

const flagName = z.string().regex(/^[a-z][a-z0-9-]*$/, 'write the name without its dashes, such as access-log')
const flagValue = z.union(
  [z.string(), z.number(), z.array(z.string())],
  'write text, a number or a list of texts; put "on" and "off" in quotes',
)

const tenants = z.strictObject({
  maxReplicas: z.int().min(0).optional().describe('The most replicas that a Gateway may ask for. The default is 10.'),
  fields: patterns.optional().describe('Further fields that a Gateway may set, such as service.spec.type.'),
  labels: patterns.optional().describe('Further keys for infrastructure.labels, such as example.com/*.'),
  annotations: patterns.optional().describe('Further keys for infrastructure.annotations.'),
})

const spec = z.strictObject({
  replicas: z.int().min(0).optional().describe('Leave it out to let an autoscaler decide.'),
  flags: z.record(flagName, flagValue).optional().describe('Flags of the router, by name.'),
  container: patch.optional().describe("A patch for the router's container."),
  pod: patch.optional().describe('A patch for the pod template.'),
  deployment: patch.optional().describe('A patch for the Deployment.'),
  service: patch.optional().describe('A patch for the Service.'),
  serviceAccount: patch.optional().describe('A patch for the ServiceAccount.'),
  tenants: tenants.optional().describe("For a GatewayClass's parameters: what its Gateways may set."),
})

export const routerParameters = z.strictObject({
  ...envelope,
  kind: z.literal('RouterParameters'),
  spec: spec.prefault({}),
})

export type RouterParameters = z.output<typeof routerParameters>
export type RouterSettings = z.output<typeof spec>
