// The sandbox is a set of user, network, mount and PID namespaces. It has no route out, and when its first process
// ends, however that happens, the kernel ends the rest and drops their interfaces and files.

import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { installGatewayApi } from './gateway-api.ts'
import { installPrograms, missingProgram, program } from './programs.ts'

/** In memory, and seen only in the sandbox. */
export const STATE_FOLDER = '/run/cluster'

const UNSHARE = ['unshare', '--map-root-user', '--net', '--mount', '--pid', '--mount-proc', '--kill-child']

// The shell stays as process 1, to reap orphans.
const INIT = `set -e
mount -t tmpfs tmpfs /run
mkdir ${STATE_FOLDER} /run/tmp
"$0" link set lo up
TMPDIR=/run/tmp TEST_SANDBOX=1 "$@"
exit`

export const isSandboxed = () => process.env.TEST_SANDBOX === '1'

/** A command that runs `command` in a new sandbox, which lasts no longer than the caller. */
export function sandboxed(...command: string[]): [string, ...string[]] {
  return ['setpriv', '--pdeathsig', 'KILL', ...UNSHARE, 'sh', '-c', INIT, program('ip'), ...command]
}

/** Why this machine cannot run the cluster, and what to do about it. */
export function obstacle(): string | undefined {
  if (process.platform !== 'linux') return 'It needs Linux. Use a Linux virtual machine or a privileged container.'
  const { status, stderr, error } = spawnSync('setpriv', [...UNSHARE, 'true'], { encoding: 'utf8' })
  if (error) return 'It needs setpriv and unshare. Install util-linux.'
  if (status === 0) return missingProgram()
  return (
    `It needs user namespaces (${stderr.trim()}). On Ubuntu, run ` +
    '"sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"; in Docker, use --privileged.'
  )
}

/** Downloads what the cluster needs into `.tools/`, unless it is there. */
export async function install(): Promise<void> {
  installPrograms()
  await installGatewayApi()
}

/**
 * For a script: runs it again from the top in a sandbox, and exits as that run does. So this returns only in the
 * sandbox. `prepare` runs outside, where there is a network.
 */
export async function enterSandbox(prepare = (): unknown => undefined): Promise<void> {
  if (isSandboxed()) return
  const reason = obstacle()
  if (reason) {
    console.error(`The test cluster cannot run here. ${reason}`)
    process.exit(1)
  }
  await install()
  await prepare()
  const [command, ...args] = sandboxed(process.execPath, ...process.execArgv, ...process.argv.slice(1))
  const [code] = await once(spawn(command, args, { stdio: 'inherit' }), 'exit')
  process.exit(code ?? 1)
}
