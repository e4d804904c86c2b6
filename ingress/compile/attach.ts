import type { FieldPath } from '../problem.ts'
import { GATEWAY_GROUP, type LabelSelector } from '../resources/common.ts'
import type { Gateway, GatewayListener } from '../resources/gateway.ts'
import type { ParentReference } from '../resources/http-route.ts'
import type { GatewayRoute } from '../resources/route-kinds.ts'
import { intersects } from '../routing/hostname.ts'
import { ANY_HOST } from '../table/table.ts'
import { type Attachment, type Context, isOneOfMany } from './context.ts'
import { type Place, placeOf } from './gateway.ts'
import { kindsFor } from './listener-rules.ts'

export function namesGateway({ group, kind }: ParentReference): boolean {
  return group === GATEWAY_GROUP && kind === 'Gateway'
}

export function mayAttach({ metadata, spec }: GatewayRoute, { gateway: { gateway } }: Context): boolean {
  return spec.parentRefs.some(
    (parent) =>
      namesGateway(parent) &&
      parent.name === gateway?.metadata.name &&
      (parent.namespace ?? metadata.namespace) === gateway.metadata.namespace,
  )
}

/**
 * Where a route can be reached. A route keeps its own hostnames rather than their intersection with the
 * listener's: the listener has already narrowed the request, and precedence goes by the route's.
 */
export function attach(route: GatewayRoute, context: Context): Attachment[] {
  const { parentRefs, hostnames } = route.spec
  if (parentRefs.length === 0) {
    context.report.warn(route, ['spec'], 'not served, as it has no parentRefs; add "parentRefs: [{name: GATEWAY}]"')
  }
  const wanted = hostnames.length > 0 ? hostnames : [ANY_HOST]
  return parentRefs.flatMap((parent, index) => {
    const path = ['spec', 'parentRefs', index]
    const listeners = listenersFor(route, parent, path, context)
    const attachments = listeners
      .map(placeOf)
      .flatMap(({ hostname: listenerHostname, ...port }) =>
        wanted
          .filter((name) => intersects(name, listenerHostname))
          .map((hostname) => ({ ...port, listenerHostname, hostname })),
      )
    if (listeners.length > 0 && attachments.length === 0) {
      const served = listeners.map(({ hostname }) => hostname).join(', ')
      context.report.error(route, path, `none of the route's hostnames fits the listener's (${served}); change either`)
    }
    return attachments
  })
}

function listenersFor(
  route: GatewayRoute,
  parent: ParentReference,
  path: FieldPath,
  context: Context,
): readonly Place[] {
  const { options, resources, report } = context
  const { gateway, standIn, listeners } = context.gateway
  if (!namesGateway(parent)) {
    // A route whose parent is a Service belongs to the mesh.
    if (parent.kind !== 'Service') report.warn(route, path, `only a Gateway of ${GATEWAY_GROUP} can be a parent here`)
    return []
  }

  const namespace = parent.namespace ?? route.metadata.namespace
  const name = `${namespace}/${parent.name}`
  const named = resources.get('Gateway', namespace, parent.name)
  if (standIn && !named && options.listenPort !== undefined) {
    if ((options.gateway ?? name) !== name) return []
    const place = { port: options.listenPort, protocol: 'HTTP' }
    if (kindsFor(place).includes(route.kind)) return [place]
  }
  if (isOneOfMany(options) && named !== gateway) return []
  if (!named) report.error(route, path, `there is no Gateway ${name}; check the name, and add its namespace`)
  if (named?.salvaged) report.warn(route, path, `not served, as Gateway ${name} is invalid`)
  if (!named || named !== gateway) return []

  const chosen = gateway.spec.listeners.filter(
    ({ name, port }) => (parent.sectionName ?? name) === name && (parent.port ?? port) === port,
  )
  if (chosen.length === 0) {
    const choices = gateway.spec.listeners.map(({ name, port }) => `${name} (port ${port})`).join(', ')
    report.error(route, path, `Gateway ${name} has no such listener; it has ${choices}`)
    return []
  }
  const open = chosen.filter((listener) => listeners.includes(listener))
  const fitting = open.filter((listener) => kindsFor(listener).includes(route.kind))
  const allowing = fitting.filter((listener) => allows(gateway, listener, route, context))
  if (open.length === 0) report.warn(route, path, 'not served, as none of the listeners it names is open')
  else if (fitting.length === 0) {
    const protocols = [...new Set(open.map(({ protocol }) => protocol))].join(' or ')
    report.error(route, path, `${protocols} listeners cannot carry ${route.kind}s; name another listener`)
  } else if (allowing.length === 0) {
    const subject = `${route.kind}s from namespace ${route.metadata.namespace}`
    report.error(route, path, `Gateway ${name} does not accept ${subject}; widen its listener's allowedRoutes`)
  }
  return allowing
}

function allows(gateway: Gateway, listener: GatewayListener, route: GatewayRoute, { resources }: Context): boolean {
  const { kinds, namespaces } = listener.allowedRoutes
  if (kinds.length > 0 && !kinds.some(({ group, kind }) => group === GATEWAY_GROUP && kind === route.kind)) return false

  const { namespace } = route.metadata
  if (namespaces.from !== 'Selector') return namespaces.from === 'All' || namespace === gateway.metadata.namespace
  // The API server gives every namespace its name as a label.
  const labels = {
    ...resources.get('Namespace', '', namespace)?.metadata.labels,
    'kubernetes.io/metadata.name': namespace,
  }
  return namespaces.selector !== undefined && selects(namespaces.selector, new Map(Object.entries(labels)))
}

function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Map<string, string>): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels.get(key) === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const listed = values.some((value) => value === labels.get(key))
      return { In: listed, NotIn: !listed, Exists: labels.has(key), DoesNotExist: !labels.has(key) }[operator]
    })
  )
}
