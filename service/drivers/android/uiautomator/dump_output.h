#pragma once

#include "adb/shell.h"
#include "service/drivers/driver.h"

namespace uiwire::service {

// The command that dumps the screen to a new file, prints it and removes it.
std::string DumpCommand();

// Removes the files of dumps that were cut short.
std::string SweepCommand();

// Reads what DumpCommand() printed. `uiautomator` exits 0 on most failures and
// prints its success line on some, so the words decide.
Reading InterpretDump(const adb::CommandResult& result, ScreenCache& cache);

}  // namespace uiwire::service
