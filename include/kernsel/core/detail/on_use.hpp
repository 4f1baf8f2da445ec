#pragma once

/// Makes the function or class that follows a template in name only. Its code, and the standard
/// library's that it calls, is then compiled in the files that use it and not in all that include
/// it.
#define KERNSEL_DETAIL_ON_USE template <int = 0>
