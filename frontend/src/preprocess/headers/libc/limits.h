// The limits of the integer types are predefined.
#pragma once
