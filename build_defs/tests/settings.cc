#include "settings.h"

int Elements() { return rows * Columns(); }
