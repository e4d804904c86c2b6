import type { Logger } from 'pino'
import type { Problem } from '../../../ingress/problem.ts'

export function logProblems(log: Logger, problems: readonly Problem[]): void {
  for (const { severity, message, ...place } of problems) log[severity === 'error' ? 'error' : 'warn'](place, message)
}
