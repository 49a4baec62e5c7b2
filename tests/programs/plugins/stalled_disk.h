// How a program controls libstalled_disk.so, through its variable `disk_state`.
#pragma once

enum DiskState { kWorking, kAboutToStall, kStalled };
