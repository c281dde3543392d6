// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The name of the function that an address is in, found from inside malloc().
 *
 * dladdr() takes the loader's lock and knows only exported names. So this finds the file
 * with _dl_find_object(), and reads its symbol tables. It opens the file by system call,
 * as open() and close() are cancellation points.
 */
#include "../platform.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef ElfW(Ehdr) elf_header_t;
typedef ElfW(Shdr) elf_section_t;
typedef ElfW(Sym) elf_symbol_t;

static bool fits(size_t offset, size_t size, size_t len)
{
	return offset <= len && size <= len - offset;
}

static int search_table(char *text, size_t size, const void *file, const elf_section_t *table,
			const elf_section_t *names, size_t at)
{
	const elf_symbol_t *sym = file + table->sh_offset;

	for (size_t n = table->sh_size / sizeof(*sym); n; n--, sym++)
		if (ELF64_ST_TYPE(sym->st_info) == STT_FUNC && sym->st_name < names->sh_size &&
		    at - 1 - sym->st_value < sym->st_size)
			return snprintf(text, size, "%.*s+%#zx/%#zx",
					(int)min_t(size_t, names->sh_size - sym->st_name, 72),
					(const char *)file + names->sh_offset + sym->st_name,
					(size_t)(at - sym->st_value), (size_t)sym->st_size);
	return 0;
}

static int search_file(char *text, size_t size, const void *file, size_t len, size_t at)
{
	const elf_header_t *header = file;
	const elf_section_t *all;
	int found = 0;

	if (len < sizeof(*header) || !fits(header->e_shoff, header->e_shnum * sizeof(*all), len))
		return 0;
	all = file + header->e_shoff;
	for (const elf_section_t *s = all; !found && s < all + header->e_shnum; s++)
		if ((s->sh_type == SHT_SYMTAB || s->sh_type == SHT_DYNSYM) &&
		    s->sh_link < header->e_shnum && fits(s->sh_offset, s->sh_size, len) &&
		    fits(all[s->sh_link].sh_offset, all[s->sh_link].sh_size, len))
			found = search_table(text, size, file, s, &all[s->sh_link], at);
	return found;
}

static int search_path(char *text, size_t size, const char *path, size_t at)
{
	const int fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	const size_t len = lseek(fd, 0, SEEK_END);
	void *file = mmap(NULL, len, PROT_READ, MAP_PRIVATE, fd, 0);
	int found = 0;

	syscall(SYS_close, fd);
	if (file != MAP_FAILED) {
		found = search_file(text, size, file, len, at);
		munmap(file, len);
	}
	return found;
}

/* With no symbol, the function is "?" and the offset is in the file. */
void ka_symbol_name(char *text, size_t size, unsigned long address)
{
	const int saved_errno = errno;
	struct dl_find_object object;
	const struct link_map *map;
	int len;

	if (_dl_find_object((void *)address, &object)) {
		snprintf(text, size, "? [?]");
		return;
	}
	map = object.dlfo_link_map;
	len = search_path(text, size, *map->l_name ? map->l_name : "/proc/self/exe",
			  address - map->l_addr) ?:
	      snprintf(text, size, "?+%#zx", (size_t)(address - map->l_addr));
	snprintf(text + len, size - len, " [%s]",
		 *map->l_name ? basename(map->l_name) : program_invocation_short_name);
	errno = saved_errno;
}
