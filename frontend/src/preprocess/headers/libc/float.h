// The limits of the floating types are predefined.
#pragma once
