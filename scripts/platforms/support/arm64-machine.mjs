// An emulated arm64 machine with a real kernel. It has no network, and its disk is a copy that is then deleted.
import { spawn } from 'node:child_process'
import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { run } from '../../support/run.mjs'
import { arm64Guest, inDebian, systemEmulator } from './tools.mjs'

/** The machine cannot give qemu an exit status, so it prints this once the script has succeeded. */
const SUCCESS = 'The script succeeded.'

/** Where the machine has the folder. */
const PLACE = '/usr/src'

/**
 * qemu's options for a disk with Debian and the folder. It is one disk, as the kernel numbers two in no fixed order.
 * @param {string} folder
 */
function diskWith(folder) {
  const scratch = mkdtempSync(join(tmpdir(), 'aip-disk-'))
  process.on('exit', () => rmSync(scratch, { recursive: true }))
  const image = join(scratch, 'disk.img')
  const mounts = ['--dev-bind', '/', '/', '--ro-bind', folder, join(arm64Guest(), PLACE)]
  const format = ['/sbin/mke2fs', '-q', '-t', 'ext4', '-d', arm64Guest(), image, '8G']
  run('bwrap', [...mounts, ...format], { stdio: ['ignore', 'ignore', 'inherit'] })
  return ['-drive', `if=none,id=disk,format=raw,cache=unsafe,file=${image}`, '-device', 'nvme,drive=disk,serial=disk']
}

/**
 * Boots the machine, runs a shell script in a copy of `folder`, and prints what it prints.
 * @param {string} folder
 * @param {string} script Its path in the folder.
 * @returns {Promise<boolean>} Whether the script succeeded.
 */
export async function runOnArm64(folder, script) {
  const boot = join(arm64Guest(), 'boot')
  const kernel = readdirSync(boot).find((name) => name.startsWith('vmlinuz'))
  if (!kernel) throw new Error(`${boot} holds no kernel. Delete the folder above it, and run this again.`)
  const init = [
    'export PATH=/usr/bin:/usr/sbin',
    'mount -t proc proc /proc',
    'mount -t sysfs sysfs /sys',
    'mount -t devtmpfs devtmpfs /dev',
    'ln -s /proc/self/fd /dev/fd',
    'echo 127.0.0.1 localhost > /etc/hosts',
    'busybox ip link set lo up',
    `cd ${PLACE} && sh -e ${script} && echo ${SUCCESS}`,
    'busybox poweroff -f',
  ]
  const commandLine = `root=/dev/nvme0n1 rootwait rw loglevel=1 panic=-1 init=/bin/sh -- -c "${init.join('; ')}"`
  // Pointer authentication is the slowest part of the default processor to emulate.
  const machine = [
    '-machine',
    'virt',
    '-cpu',
    'cortex-a72',
    '-smp',
    `${Math.min(availableParallelism(), 8)}`,
    '-m',
    '6G',
  ]
  const qemu = [
    ...['qemu-system-aarch64', ...machine, '-nodefaults', '-display', 'none', '-serial', 'stdio', '-no-reboot'],
    ...['-kernel', join(boot, kernel), '-append', commandLine, ...diskWith(folder)],
  ]
  const command = ['--die-with-parent', ...inDebian(systemEmulator()), ...qemu]
  const { stdout } = spawn('bwrap', command, { stdio: ['ignore', 'pipe', 'inherit'] })
  let hasSucceeded = false
  for await (const line of createInterface({ input: stdout, crlfDelay: Infinity })) {
    if (line === SUCCESS) hasSucceeded = true
    else console.log(line)
  }
  return hasSucceeded
}
