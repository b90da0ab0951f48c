"""Where something that sets the clocksource at boot may be."""

from __future__ import annotations

# The scripts that these name are searched too.
FILES = ("/etc/rc.local", "/etc/rc.d/rc.local", "/etc/rc.d/boot.local", "/etc/sysfs.conf", "/etc/crontab")
FOLDERS = (
    "/etc/sysfs.d",
    "/etc/tmpfiles.d",
    "/usr/lib/tmpfiles.d",
    "/etc/udev/rules.d",
    "/etc/init.d",
    "/etc/local.d",
    "/etc/cron.d",
    "/etc/cron.hourly",
    "/etc/cron.daily",
    "/var/spool/cron",
    "/var/spool/cron/crontabs",
    "/var/lib/cloud/scripts/per-boot",
    "/etc/cloud/cloud.cfg.d",
)
UNITS, VENDOR_UNITS = "/etc/systemd/system", "/usr/lib/systemd/system"
PROFILES = ("/etc/tuned/profiles", "/etc/tuned", "/usr/lib/tuned/profiles", "/usr/lib/tuned")
