import { createHash } from 'node:crypto'
import type { Gateway } from '../../../ingress/resources/gateway.ts'

const LONGEST = 63
const DIGEST_LENGTH = 12
const SERVICE_NAME = /^[a-z][-a-z0-9]*$/

/** On every generated object, with its name as the value. It alone selects a Gateway's pods. */
export const ROUTER_LABEL = 'fairlead.dev/router'
const CLASS_LABEL = 'gateway.networking.k8s.io/gateway-class-name'
const GATEWAY_LABEL = 'gateway.networking.k8s.io/gateway-name'

/** The name of a Gateway's Deployment, Service and ServiceAccount. Changing it would replace every load balancer. */
export function routerName({ metadata: { name }, spec: { gatewayClassName } }: Gateway): string {
  const plain = `${name}-${gatewayClassName}`
  if (plain.length <= LONGEST && SERVICE_NAME.test(plain)) return plain
  return withDigest(plain.replaceAll('.', '-').replace(/^(?=\d)/, 'gw-'), `${name}/${gatewayClassName}`)
}

/** The labels that nothing overrides. */
export function ownLabels(gateway: Gateway): Record<string, string> {
  return {
    'app.kubernetes.io/name': 'fairlead-router',
    'app.kubernetes.io/managed-by': 'fairlead',
    [GATEWAY_LABEL]: labelValue(gateway.metadata.name),
    [CLASS_LABEL]: labelValue(gateway.spec.gatewayClassName),
    [ROUTER_LABEL]: routerName(gateway),
  }
}

function labelValue(name: string): string {
  return name.length <= LONGEST ? name : withDigest(name, name)
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, DIGEST_LENGTH)
}

function withDigest(readable: string, identity: string): string {
  return `${readable.slice(0, LONGEST - DIGEST_LENGTH - 1).replace(/[-.]+$/, '')}-${digestOf(identity)}`
}
