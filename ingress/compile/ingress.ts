import { type FieldPath, formatPath } from '../problem.ts'
import type { IngressBackend, IngressPath } from '../resources/ingress.ts'
import { idOf, type ResourceOf } from '../resources/resource.ts'
import { intersects } from '../routing/hostname.ts'
import type { PathMatch, Rule } from '../table/route.ts'
import { ANY_HOST, hostKey } from '../table/table.ts'
import type { AttachedRoute, Attachment, Context } from './context.ts'
import { finishRule } from './finish-rule.ts'
import { hasDefaultListener, inheritedPolicies } from './gateway.ts'
import { checkAnnotations, isCanary } from './ingress-annotations.ts'
import { isServed } from './ingress-class.ts'
import { exactPath, pathPrefix } from './match.ts'
import { forSection, policiesOnRoute } from './policy-targets.ts'
import { seniorityOf } from './seniority.ts'
import { resolveTarget } from './target.ts'

type Ingress = ResourceOf<'Ingress'>

/** An Ingress becomes one route for each of its hosts. */
export function compileIngress(ingress: Ingress, context: Context): AttachedRoute[] {
  if (!isServed(ingress, context) || isCanary(ingress, context.report)) return []
  const { spec, source } = ingress
  const closed = checkAnnotations(ingress, context.report)
  if (!hasDefaultListener(context.gateway)) {
    context.report.error(
      ingress,
      [],
      "not served, as the Gateway has --listen's port for another protocol; change either",
    )
    return []
  }

  const toRule = (at: FieldPath, path: PathMatch, { service }: IngressBackend): Rule => {
    const ref = { group: '', kind: service ? 'Service' : 'resource', name: 'resource', ...service }
    const target = { ...resolveTarget(ingress, at, ref, context), weight: 1 }
    return { name: formatPath(at.slice(1)), line: source?.lineOf(at), matches: [{ path }], closed, targets: [target] }
  }

  const rulesByHost = new Map<string, Rule[]>()
  spec.rules.forEach(({ host = ANY_HOST, http }, ruleIndex) => {
    const rules = (http?.paths ?? []).map((entry, pathIndex) => {
      const at = ['spec', 'rules', ruleIndex, 'http', 'paths', pathIndex]
      return toRule(at, compilePath(ingress, at, entry, context), entry.backend)
    })
    rulesByHost.set(host, [...(rulesByHost.get(host) ?? []), ...rules])
  })
  if (spec.defaultBackend) {
    // On its own hosts too, so that another Ingress's default cannot take their unmatched paths.
    const fallback = toRule(['spec', 'defaultBackend'], { type: 'fallback', value: '/' }, spec.defaultBackend)
    if (!rulesByHost.has(ANY_HOST)) rulesByHost.set(ANY_HOST, [])
    for (const rules of rulesByHost.values()) rules.push(fallback)
  }
  if (rulesByHost.size === 0) context.report.warn(ingress, ['spec'], 'routes nothing; add rules or a default backend')

  const object = idOf(ingress)
  const policies = policiesOnRoute(ingress, context.resources)
  const own = forSection(policies, undefined, ingress, context.resources)
  return Array.from(rulesByHost, ([hostname, given]) => {
    const attachments = attachmentsFor(hostname, context)
    const inherited = inheritedPolicies(context.gateway, attachments)
    const rules = given.map((rule) => finishRule(ingress, rule, { own, inherited }, context))
    const singleLabelWildcard = hostname.startsWith('*.') || undefined
    const route = { object, file: source?.file, hosts: attachments.map(hostKey), singleLabelWildcard, rules }
    return { key: `${object} ${hostname}`, route, attachments, seniority: seniorityOf(ingress) }
  })
}

function compilePath(ingress: Ingress, at: FieldPath, entry: IngressPath, { report }: Context): PathMatch {
  const path = entry.path || '/'
  if (entry.pathType === 'Exact') return exactPath(path)
  // Cloud load balancers write a prefix as "/api/*".
  const prefix = entry.pathType === 'ImplementationSpecific' ? path.replace(/\/\*$/, '/') : path
  if (/[*?([|]/.test(prefix)) {
    report.warn(ingress, [...at, 'path'], 'is matched as a literal prefix; for a pattern, use an HTTPRoute')
  }
  return pathPrefix(prefix)
}

/** Gateway listeners can share the default listener's port, and must not hide an Ingress there. */
function attachmentsFor(hostname: string, { options, gateway }: Context): Attachment[] {
  return gateway.sections
    .filter((section) => section.port === options.listenPort && !section.udp && intersects(section.hostname, hostname))
    .map((section) => ({ port: section.port, listenerHostname: section.hostname, hostname }))
}
