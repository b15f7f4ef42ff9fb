// A real gnome-keyring, on a session bus of the test's own.
import { startProgram } from './cli.mjs'
import { tempFolder, until, writeFiles } from './host.mjs'
import { needsOnLinux } from './programs.mjs'

export const needsKeyring = needsOnLinux('dbus-run-session', 'dbus-send', 'gnome-keyring-daemon')

/** Points this process at a new bus. It starts no service by itself, so a missing keychain stays missing. */
export async function startBus(t) {
  const folder = tempFolder()
  const policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>'
  const config = `<busconfig><type>session</type><listen>unix:path=${folder}/bus</listen><policy context="default">${policy}</policy></busconfig>`
  writeFiles({ 'bus.conf': config }, folder)
  const bus = startProgram('dbus-run-session', [`--config-file=${folder}/bus.conf`, '--', 'sh', '-c', 'echo up; cat'])
  t.after(() => bus.child.stdin.end())
  await bus.printed(/up/)
  process.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${folder}/bus`
}

export const send = async (...args) =>
  (await startProgram('dbus-send', ['--session', '--print-reply', ...args]).ended).stdout
export const SERVICE = ['--dest=org.freedesktop.secrets', '/org/freedesktop/secrets']

/** Resolves to the daemon's process, and a function that stops it. */
export async function startKeyring(t, home, { unlocked = true } = {}) {
  const { PATH, DBUS_SESSION_BUS_ADDRESS } = process.env
  const env = { PATH, DBUS_SESSION_BUS_ADDRESS, HOME: home, XDG_RUNTIME_DIR: tempFolder() }
  const args = ['--foreground', '--components=secrets', ...(unlocked ? ['--unlock'] : [])]
  const { child, ended } = startProgram('gnome-keyring-daemon', args, { env })
  child.stdin.end(unlocked ? 'password' : '')
  const stop = () => child.kill('SIGKILL') && ended
  t.after(stop)
  await until(() => send(...SERVICE, 'org.freedesktop.DBus.Peer.Ping'), 'the keyring answers')
  return { child, stop }
}
