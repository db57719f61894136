// `printf` is built in.
#pragma once

#define puts(text) printf("%s\n", text)
#define putchar(letter) printf("%c", letter)
