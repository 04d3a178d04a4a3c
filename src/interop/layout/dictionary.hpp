// Finds whether a matrix's rows repeat a few patterns, as those of a stencil do.
#pragma once

#include "interop/layout/layout.hpp"

namespace skua {

// Fills layout.pattern_of and layout.patterns, if the dictionary has at most `most_words` words. Needs short rows that all have a slot.
bool encode_patterns(const skua_csr &csr, Index most_words, Slicing &layout);

} // namespace skua
