import { idOf, type Resource } from '../resources/resource.ts'
import { isGatewayRoute, isStreamRoute } from '../resources/route-kinds.ts'
import { mayAttach } from './attach.ts'
import { type AttachedRoute, type Context, isOneOfMany, NO_GATEWAY } from './context.ts'
import { chooseGateway } from './gateway.ts'
import { compileGrpcRoute } from './grpc-route.ts'
import { compileHttpRoute } from './http-route.ts'
import { compileIngress } from './ingress.ts'
import { Report } from './report.ts'
import { yieldToRivals } from './rivals.ts'
import { compileStreamRoute } from './stream-route.ts'
import { ignoresLive } from './way-out.ts'

/** The routes that an object becomes, if it is a routing kind. */
export function compileRoutes(resource: Resource, context: Context): AttachedRoute[] | undefined {
  if (!isOurConcern(resource, context)) return undefined
  if (ignoresLive(resource)) {
    const routes = translateOrClose(resource, asDeclared(context))
    return routes?.map((each) => ({ ...each, route: { ...each.route, ignoresLive: true } }))
  }
  const routes = translateOrClose(resource, context)
  if (!routes || !resource.live) return routes

  const { revision, overrides } = resource.live
  const live = routes.map((each) => ({ ...each, route: { ...each.route, live: { revision, overrides } } }))
  return [...live, ...overriddenBy(resource, context)]
}

/** A route for another Gateway is not even checked, as whoever serves that one does so. */
function isOurConcern(resource: Resource, context: Context): boolean {
  const { options, resources } = context
  if (!isGatewayRoute(resource)) return resource.kind === 'Ingress' && options.listenPort !== undefined
  if (!isOneOfMany(options)) return options.gateway !== NO_GATEWAY
  const declared = resource.live && resources.declared().byId(idOf(resource))
  return [resource, declared].some((route) => route && isGatewayRoute(route) && mayAttach(route, context))
}

function asDeclared(context: Context): Context {
  const resources = context.resources.declared()
  return { ...context, resources, gateway: chooseGateway(context.options, resources, new Report()) }
}

/** The declared version stays in the table, so that it can be told which guards a request would have met. */
function overriddenBy(live: Resource, context: Context): AttachedRoute[] {
  const declared = context.resources.declared().byId(idOf(live))
  const routes = declared && translateOrClose(declared, { ...context, report: new Report() })
  return (routes ?? []).map(({ key, route, ...attached }) => {
    const rules = route.rules.map((rule) => (rule.policies ? rule : { ...rule, targets: [], filters: undefined }))
    return { ...attached, key: `${key} (overridden)`, route: { ...route, overridden: true, rules } }
  })
}

function translateOrClose(resource: Resource, context: Context): AttachedRoute[] | undefined {
  if (!resource.salvaged) return translate(resource, context)?.flatMap((each) => afterRivalry(resource, each, context))

  // The object's mistakes are reported already, and what else seems wrong with a stand-in is an artefact.
  const closed = translate(resource, { ...context, report: new Report() })?.flatMap((each) =>
    closeGuardedRules(each, 'is invalid'),
  )
  const effect = isStreamRoute(resource) ? 'it refuses every client' : 'the paths that it guards answer 500'
  if (closed?.length) context.report.error(resource, [], `is invalid, so ${effect}`)
  return closed
}

function translate(resource: Resource, context: Context): AttachedRoute[] | undefined {
  if (resource.kind === 'HTTPRoute') return compileHttpRoute(resource, context)
  if (resource.kind === 'GRPCRoute') return compileGrpcRoute(resource, context)
  if (isStreamRoute(resource)) return compileStreamRoute(resource, context)
  return resource.kind === 'Ingress' ? compileIngress(resource, context) : undefined
}

/** What a route guards must not fall to its rival unguarded. */
function afterRivalry(resource: Resource, attached: AttachedRoute, context: Context): AttachedRoute[] {
  const { kept, lost } = yieldToRivals(resource, attached, context)
  return [kept ?? [], lost ? closeGuardedRules(lost, 'has lost this hostname to another kind of route') : []].flat()
}

function closeGuardedRules(attached: AttachedRoute, fault: string): AttachedRoute[] {
  const { route } = attached
  const rules = route.rules
    .filter(({ closed, policies }) => closed || policies)
    .map(({ name, line, matches, policies }) => ({
      name,
      line,
      matches,
      policies,
      targets: [],
      closed: `${route.object} ${fault}`,
    }))
  return rules.length > 0 ? [{ ...attached, route: { ...route, rules } }] : []
}
