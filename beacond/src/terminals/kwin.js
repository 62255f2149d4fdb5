// KWin 5 calls its windows clients.
const isOld = !workspace.windowList;
const active = isOld ? "activeClient" : "activeWindow";
const all = Array.from(isOld ? workspace.clientList() : workspace.windowList());
const windows = all.filter((window) => window.normalWindow);
for (const window of windows.filter((window) => String(window.internalId) === given.wanted)) {
  window.minimized = false;
  if (isOld && window.desktop > 0) workspace.currentDesktop = window.desktop;
  if (!isOld && window.desktops.length > 0) workspace.currentDesktop = window.desktops[0];
  workspace[active] = window;
}
const surfaces = windows.map((window) => ({
  id: String(window.internalId),
  title: window.caption,
  pid: window.pid > 0 ? window.pid : null,
  focused: window.active,
}));
callDBus(given.caller, "/", "dev.beacon.Windows", "Listed", JSON.stringify(surfaces));
