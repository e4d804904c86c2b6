import { spawn } from 'node:child_process'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { LAYOUTS } from '../load/workload.ts'
import type { ClusterRun } from '../results.ts'
import { onExit } from '../system/cleanup.ts'
import type { CpuPlan } from '../system/cpus.ts'
import { findTool } from '../system/tools.ts'

export const CLUSTER_ROW = 'cluster'

/** Each layout gets a cluster of its own, which shares all the cores with Fairlead. */
export async function runOnClusters({ proxy, load }: CpuPlan): Promise<ClusterRun[]> {
  const runs: ClusterRun[] = []
  for (const layout of Object.keys(LAYOUTS)) {
    const command = [process.execPath, join(import.meta.dirname, 'sandboxed.ts'), layout]
    const child = spawn(findTool('taskset'), ['--cpu-list', [...load, ...proxy].join(), ...command], {
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    onExit(() => child.kill('SIGKILL'))
    const output = await text(child.stdout)
    if (output === '') throw new Error(`The run on a cluster failed, with ${layout}`)
    runs.push(...JSON.parse(output))
  }
  return runs
}
