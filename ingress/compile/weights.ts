import { idOf, type Resource } from '../resources/resource.ts'
import type { Rule, Target } from '../table/route.ts'
import { parseBackendName } from './backend-ref.ts'
import { type Applied, isTrafficPolicy, latestLiveFirst } from './policy-targets.ts'
import type { Report } from './report.ts'
import { ignoresLive, LIVE_ANNOTATION } from './way-out.ts'

type Weights = Readonly<Record<string, number>>

/** Gives each rule the weights of the policy that fits it. All else about the rule stays as the route has it. */
export function reweigh(route: Resource, rules: readonly Rule[], policies: readonly Applied[], report: Report): Rule[] {
  const result = [...rules]
  const path = ['spec', 'weights']
  for (const policy of latestLiveFirst(policies.map(({ policy }) => policy).filter(isTrafficPolicy))) {
    const { weights } = policy.spec
    if (!weights) continue
    const wanted = weights.rule ?? policies.find((each) => each.policy === policy)?.ref.sectionName
    const fitting = rules.filter((rule, index) => isNamed(rule, index, wanted) && hasAll(rule, weights.backends))
    const [rule] = fitting
    const taken = rule && result[rules.indexOf(rule)]?.weightedBy

    if (policy.live && ignoresLive(route)) {
      report.error(policy, path, `has no effect, as ${idOf(route)} has "${LIVE_ANNOTATION}: ignore"`)
    } else if (!rule) {
      report.error(policy, path, `fits no rule of ${idOf(route)}, so it has no effect. The rules are ${list(rules)}`)
    } else if (fitting.length > 1) {
      const choice = `Name one of them: ${list(fitting)}`
      report.error(policy, path, `fits several rules of ${idOf(route)}, so it has no effect. ${choice}`)
    } else if (taken) {
      report.warn(policy, path, `is overruled by ${taken} on ${idOf(route)} ${rule.name}`, 'Conflicted')
    } else {
      result[rules.indexOf(rule)] = {
        ...rule,
        targets: weigh(rule.targets, weights.backends),
        weightedBy: idOf(policy),
      }
    }
  }
  return result
}

function isNamed({ name }: Rule, index: number, wanted: string | undefined): boolean {
  return wanted === undefined || wanted === name || wanted === `rules[${index}]`
}

function hasAll({ targets }: Rule, weights: Weights): boolean {
  return Object.keys(weights).every((key) => targets.some((target) => answersTo(target, key)))
}

/** A key is `SERVICE`, with `NAMESPACE/` before it or `:PORT` after it if need be. */
function answersTo({ backend }: Target, key: string): boolean {
  const { namespace, service, port } = parseBackendName(backend)
  return [service, `${service}:${port}`, `${namespace}/${service}`, backend].includes(key)
}

/** A key that stands for several targets shares its weight equally among them. */
function weigh(targets: readonly Target[], weights: Weights): Target[] {
  const weightOf = (target: Target): number =>
    Object.entries(weights)
      .filter(([key]) => answersTo(target, key))
      .reduce((sum, [key, weight]) => sum + weight / targets.filter((each) => answersTo(each, key)).length, 0)
  return targets.map((target) => ({ ...target, weight: weightOf(target) }))
}

function list(rules: readonly Rule[]): string {
  const backends = ({ targets }: Rule): string =>
    targets.map(({ backend }) => parseBackendName(backend).service).join(', ') || 'no backends'
  return rules.map((rule) => `${rule.name} (${backends(rule)})`).join('; ')
}
