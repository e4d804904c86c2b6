import * as z from 'zod'
import { dnsLabel, dnsName, envelope, GATEWAY_GROUP, hostname, labelSelector, portNumber, unread } from './common.ts'

const objectName = { name: z.string().min(1), namespace: dnsLabel.optional() }
const secretReference = z.strictObject({
  group: z.string().default(''),
  kind: z.string().default('Secret'),
  ...objectName,
})

const listenerTls = z.strictObject({
  mode: z.enum(['Terminate', 'Passthrough']).default('Terminate'),
  certificateRefs: z.array(secretReference).max(64).default([]),
  options: z.record(z.string(), z.string()).default({}),
})

const clientValidation = z.strictObject({
  caCertificateRefs: z.array(z.strictObject({ group: z.string().default(''), kind: z.string(), ...objectName })).min(1),
  mode: z.enum(['AllowValidOnly', 'AllowInsecureFallback']).default('AllowValidOnly'),
})

const portTls = z.strictObject({ validation: clientValidation.optional() })

const gatewayTls = z.strictObject({
  backend: z.strictObject({ clientCertificateRef: secretReference.optional() }).optional(),
  frontend: z
    .strictObject({
      default: portTls.default({}),
      perPort: z
        .array(z.strictObject({ port: portNumber, tls: portTls }))
        .refine((all) => new Set(all.map(({ port }) => port)).size === all.length, 'give each port only once')
        .default([]),
    })
    .optional(),
})

export const listener = z.strictObject({
  name: dnsName,
  hostname: hostname.optional(),
  port: portNumber,
  protocol: z.string(),
  allowedRoutes: z
    .strictObject({
      namespaces: z
        .strictObject({ from: z.enum(['All', 'Selector', 'Same']).default('Same'), selector: labelSelector.optional() })
        .prefault({}),
      kinds: z.array(z.strictObject({ group: z.string().default(GATEWAY_GROUP), kind: z.string() })).default([]),
    })
    .prefault({}),
  tls: listenerTls.optional(),
})

function checkListenerNames(listeners: readonly GatewayListener[], context: z.RefinementCtx): void {
  listeners.forEach(({ name }, index) => {
    if (listeners.findIndex((other) => other.name === name) === index) return
    context.addIssue({ code: 'custom', path: [index, 'name'], message: 'another listener has this name; rename one' })
  })
}

export const listeners = z.array(listener).min(1).max(64).superRefine(checkListenerNames)

export const gateway = z.strictObject({
  ...envelope,
  kind: z.literal('Gateway'),
  spec: z.strictObject({
    gatewayClassName: z.string(),
    listeners,
    tls: gatewayTls.optional(),
    ...unread('addresses', 'infrastructure', 'allowedListeners', 'defaultScope', 'backendTLS'),
  }),
})

export const gatewayClass = z.strictObject({
  ...envelope,
  kind: z.literal('GatewayClass'),
  spec: z.strictObject({ controllerName: z.string(), ...unread('description', 'parametersRef') }),
})

export const referenceGrant = z.strictObject({
  ...envelope,
  kind: z.literal('ReferenceGrant'),
  spec: z.strictObject({
    from: z.array(z.strictObject({ group: z.string(), kind: z.string(), namespace: dnsLabel })).min(1),
    to: z.array(z.strictObject({ group: z.string(), kind: z.string(), name: z.string().optional() })).min(1),
  }),
})

export const namespace = z.strictObject({
  ...envelope,
  kind: z.literal('Namespace'),
  spec: z.strictObject(unread('finalizers')).optional(),
})

export type Gateway = z.output<typeof gateway>
export type GatewayListener = z.output<typeof listener>
export type ObjectReference = z.output<typeof secretReference>
export type GatewayClass = z.output<typeof gatewayClass>
export type ReferenceGrant = z.output<typeof referenceGrant>
export type Namespace = z.output<typeof namespace>
