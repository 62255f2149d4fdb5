// Written by `beacon install`. It lets Beacon list the windows and focus one, which GNOME under
// Wayland allows only to an extension.
const INTERFACE = `<node><interface name="dev.beacon.Windows"><method name="Focus">
  <arg type="s" direction="in"/><arg type="s" direction="out"/>
</method></interface></node>`;

class Windows {
  enable() {
    this.exported = Gio.DBusExportedObject.wrapJSObject(INTERFACE, this);
    this.exported.export(Gio.DBus.session, "/dev/beacon/Windows");
  }

  disable() {
    this.exported?.unexport();
    this.exported = null;
  }

  // Focuses the window with this id, if it is one. Gives the windows as JSON.
  Focus(id) {
    const all = global.get_window_actors().map((actor) => actor.meta_window);
    const windows = all.filter((window) => !window.is_skip_taskbar());
    const wanted = windows.find((window) => String(window.get_id()) === id);
    if (wanted) Main.activateWindow(wanted, global.display.get_current_time_roundtrip());
    const surface = (window) => ({
      id: String(window.get_id()),
      title: window.get_title() ?? "",
      pid: window.get_pid() > 0 ? window.get_pid() : null,
      focused: window.has_focus(),
    });
    return JSON.stringify(windows.map(surface));
  }
}
